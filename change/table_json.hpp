#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>
#include <string_view>

#include "change/table.hpp"

/// How table definitions are stored: in the trail, the registry and a target's layouts. Readers ignore
/// members that they do not know, so a member may be added without a new format version.
namespace adit {

std::string kind_name(Kind kind);

void to_json(nlohmann::json& stored, const Type& type);
void from_json(const nlohmann::json& stored, Type& type);
void to_json(nlohmann::json& stored, const TableName& name);
void from_json(const nlohmann::json& stored, TableName& name);
void to_json(nlohmann::json& stored, const Table& table);
void from_json(const nlohmann::json& stored, Table& table);

std::string encode_table(const Table& table);
Table decode_table(std::string_view text);

/// Throws unless a stored document's `version` is one that this program reads. `what` names it.
void require_version(int64_t version, int64_t newest, const std::string& what);

}  // namespace adit
