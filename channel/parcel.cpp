#include "channel/parcel.hpp"

#include <nlohmann/json.hpp>

#include "change/table_json.hpp"
#include "trail/record.hpp"

namespace adit::channel {
namespace {

using nlohmann::json;

json progress_json(const trail::Progress& progress) {
  return {{"file", progress.place.file},       {"offset", progress.place.offset},
          {"commit_scn", progress.commit_scn}, {"epoch", progress.source.epoch},
          {"log", progress.source.log},        {"awaited_load", progress.awaited_load}};
}

trail::Progress progress_from(const json& stored) {
  return {{stored.at("file").get<uint32_t>(), stored.at("offset").get<uint64_t>()},
          stored.at("commit_scn").get<Scn>(),
          {stored.at("epoch").get<uint32_t>(), stored.at("log").get<int64_t>(), ""},
          stored.at("awaited_load").get<uint32_t>()};
}

}  // namespace

void put_piece(std::string& out, const Piece& piece) {
  out.assign(1, static_cast<char>(Parcel::Piece));
  put(out, piece.load);
  put(out, piece.place.file);
  put(out, piece.place.offset);
  out += piece.bytes;
}

Piece get_piece(std::string_view body) {
  Cursor cursor(body);
  return {cursor.get<Scn>(), {cursor.get<uint32_t>(), cursor.get<uint64_t>()}, cursor.rest()};
}

void Holding::enter(const trail::FileHeader& header) {
  *this = {.place = {header.number, trail::file_header_size}, .commit_scn = header.previous_scn};
}

bool Holding::leads_to(const trail::FileHeader& header) const {
  return header.number == place.file + 1 && header.previous_size == place.offset &&
         header.previous_scn == commit_scn;
}

void Holding::pass(std::string_view block) {
  using trail::Tag;
  for (Cursor cursor(block.substr(trail::block_header_size)); !cursor.done();) {
    const trail::Record record = trail::get_record(cursor);
    if (record.tag == Tag::Change) continue;
    if (record.tag == Tag::Begin) begun_scn = load<Scn>(Cursor(record.body).take(sizeof(Scn)).data());
    if (record.tag == Tag::Commit) commit_scn = begun_scn;
    if (record.tag == Tag::Commit || record.tag == Tag::Checkpoint) {
      Cursor position(record.body);
      source = {static_cast<uint32_t>(position.varint()), position.get<int64_t>(), ""};
    }
    if (record.tag == Tag::Load) {
      const trail::Load found = trail::get_load(record.body);
      commit_scn = found.transaction.commit_scn;
      loads.push_back({found.stream, commit_scn});
    }
  }
  last_block = place.offset;
  last_checksum = load<uint64_t>(block.data());
  place.offset += block.size();
}

bool Holding::pass_of_load(std::string_view block) {
  trail::Tag last = trail::Tag::Change;
  for (Cursor cursor(block.substr(trail::block_header_size)); !cursor.done();)
    last = trail::get_record(cursor).tag;
  loads.front().offset += block.size();
  if (last != trail::Tag::EndOfLoad && last != trail::Tag::Cancel) return false;
  loads.erase(loads.begin());
  return true;
}

void to_json(json& out, const Head& head) {
  out = {{"progress", progress_json(head.progress)},
         {"state", head.state},
         {"as_of", head.as_of},
         {"awaited", head.awaited},
         {"trouble", head.trouble}};
}

void from_json(const json& stored, Head& head) {
  head = {progress_from(stored.at("progress")), stored.at("state").get<std::string>(),
          stored.at("as_of").get<int64_t>(), stored.at("awaited").get<std::string>(),
          stored.at("trouble").get<std::string>()};
}

void to_json(json& out, const Holding& holding) {
  out = {{"progress", progress_json({holding.place, holding.commit_scn, holding.source})},
         {"begun_scn", holding.begun_scn},
         {"last_block", holding.last_block},
         {"last_checksum", holding.last_checksum},
         {"loads", json::array()}};
  for (const Holding::Load& entry : holding.loads)
    out["loads"].push_back({{"stream", entry.stream}, {"scn", entry.scn}, {"offset", entry.offset}});
}

void from_json(const json& stored, Holding& holding) {
  const trail::Progress progress = progress_from(stored.at("progress"));
  holding = {progress.place,
             progress.commit_scn,
             stored.at("begun_scn").get<Scn>(),
             progress.source,
             stored.at("last_block").get<uint64_t>(),
             stored.at("last_checksum").get<uint64_t>()};
  for (const json& entry : stored.at("loads")) {
    holding.loads.push_back(
        {entry.at("stream").get<uint32_t>(), entry.at("scn").get<Scn>(), entry.at("offset").get<uint64_t>()});
  }
}

void to_json(json& out, const Receipt& receipt) {
  out = {{"pipeline", receipt.pipeline},
         {"reader", receipt.reader},
         {"progress", progress_json(receipt.progress)},
         {"running", receipt.running}};
}

void from_json(const json& stored, Receipt& receipt) {
  receipt = {stored.at("pipeline").get<std::string>(), stored.at("reader").get<std::string>(),
             progress_from(stored.at("progress")), stored.at("running").get<bool>()};
}

template <typename Document>
std::string to_text(const Document& document) {
  json out = document;
  out["version"] = channel_version;
  return out.dump(-1, ' ', false, json::error_handler_t::replace);
}

template <typename Document>
Document from_text(std::string_view text) {
  try {
    const json stored = json::parse(text);
    require_version(stored.at("version").get<int64_t>(), channel_version, "a message from the other machine");
    return stored.get<Document>();
  } catch (const json::exception&) {
    throw Error(Fault::BadUrl, "a message from the other machine is not Adit's", "check APPLY_FROM");
  }
}

template std::string to_text(const Head&);
template std::string to_text(const Holding&);
template std::string to_text(const Receipt&);
template Head from_text(std::string_view);
template Holding from_text(std::string_view);
template Receipt from_text(std::string_view);

}  // namespace adit::channel
