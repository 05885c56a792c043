#include "config/config.hpp"

#include <doctest/doctest.h>

#include <algorithm>
#include <cstdlib>

#include "base/text.hpp"
#include "config/registry.hpp"
#include "tests/base/failures.hpp"
#include "tests/change/samples.hpp"
#include "tests/support/temp_folder.hpp"

namespace adit {
namespace {

namespace fs = std::filesystem;
using test::fault_of;
using test::mentions;
using test::message_of;

Subject subject(const std::string& schema, const std::string& table = "") {
  return {{schema}, {table}};
}

NameIndex index_of(const std::vector<TableName>& tables, const std::string& alias = "") {
  NameIndex names(alias);
  for (const TableName& table : tables) names.add(table);
  return names;
}

TEST_CASE("an unquoted name matches in any case, an exact one first, and a quoted one only exactly") {
  const NameIndex names = index_of({{"shop", "Items"}, {"shop", "ITEMS"}, {"shop", "Orders"}});
  CHECK(names.find(subject("SHOP", "orders")) == TableName{"shop", "Orders"});
  CHECK(names.find(subject("", "orders")) == TableName{"shop", "Orders"});
  CHECK(names.find(subject("shop", "ITEMS")) == TableName{"shop", "ITEMS"});
  CHECK(names.find(subject("Shop")) == TableName{"shop", ""});
  CHECK(names.find({}) == TableName{});
  CHECK_FALSE(names.find({{"shop"}, {"orders", true}}));
  CHECK(fault_of([&] { names.find(subject("shop", "items")); }) == Fault::AmbiguousName);
}

TEST_CASE("a table in two schemas needs its schema, and an unknown one gets the nearest") {
  const NameIndex names = index_of({{"a", "items"}, {"B", "items"}});
  CHECK(mentions(message_of([&] { names.find(subject("", "items")); }), "a.items or \"B\".items"));
  CHECK(mentions(message_of([&] { names.require(subject("a", "itmes"), "here"); }),
                 "ERR-1005: there is no table a.itmes here; did you mean a.items?"));
}

TEST_CASE("an SQLite file's stem is another name for main") {
  Config config("/p/adit.ddc");
  config.settings.set("MINE_DATABASE", "sqlite:data/Shop.db");
  NameIndex names = config.name_index();
  names.add({"main", "items"});
  CHECK(names.find(subject("shop", "items")) == TableName{"main", "items"});
  CHECK(names.same(subject("shop", "items"), subject("main", "ITEMS")));
  CHECK(names.covers(subject("shop"), subject("", "items")));
  CHECK_FALSE(names.find(subject("other", "items")));
}

TEST_CASE("unknown names are compared by their spelling") {
  const NameIndex names;
  CHECK(names.same(subject("s", "t"), subject("S", "T")));
  CHECK_FALSE(names.same(subject("s", "t"), {{"s"}, {"T", true}}));
  CHECK(names.covers(subject("s"), subject("S", "t")));
  CHECK(names.covers({}, subject("s")));
  CHECK_FALSE(names.covers(subject("s", "t"), subject("s")));
  CHECK_FALSE(names.covers(subject("s"), subject("other", "t")));
}

TEST_CASE("a setting's key names a further apply process only") {
  CHECK(setting_key("mine", "csv_dir") == "CSV_DIR");
  CHECK(setting_key("apply", "apply_database") == "APPLY_DATABASE");
  CHECK(setting_key("apply2", "apply_database") == "APPLY2.APPLY_DATABASE");
  CHECK(fault_of([] { setting_key("APPLY2", "DATA_DIR"); }) == Fault::Syntax);
  CHECK(fault_of([] { setting_key("APPLY/..", "APPLY_DATABASE"); }) == Fault::Syntax);
  CHECK(mentions(message_of([] { setting_key("", "CSV_DIRS"); }), "did you mean CSV_DIR?"));
}

TEST_CASE("folders count from the DDC file, after which DATA_DIR is named") {
  CHECK(Settings("/p/shop.conf").data_dir() == "/p/shop.conf.adit");
  Settings settings("/p/shop.ddc");
  settings.set("DATA_DIR", "../state/./");
  CHECK(settings.data_dir() == "/state");
  settings.set("DATA_DIR", "");
  CHECK(settings.data_dir() == "/p/shop.adit");
}

TEST_CASE("sizes and durations need a unit, and a refused value changes nothing") {
  Settings settings("/p/adit.ddc");
  settings.set("TRAIL_MAX_SIZE", "1000000 gb");
  settings.set("LOCK_WAIT", "2m");
  for (const char* value : {"", "64", "-1MB", "1.5GB", "MB", "1000001KB", "99999999999999999999GB"}) {
    CAPTURE(std::string(value));
    CHECK(fault_of([&] { settings.set("TRAIL_MAX_SIZE", std::string(value) + " "); }) == Fault::BadSetting);
  }
  CHECK(fault_of([&] { settings.set("LOCK_WAIT", "5MB"); }) == Fault::BadSetting);
  CHECK(fault_of([&] { settings.set("CSV_FORMAT", "TAB"); }) == Fault::BadSetting);
  CHECK(settings.size("TRAIL_MAX_SIZE") == uint64_t{1'000'000} << 30);
  CHECK(settings.duration("LOCK_WAIT").count() == 120'000);
}

TEST_CASE("every default is a value that its setting takes") {
  for (const Setting& setting : all_settings()) {
    CHECK_NOTHROW(Settings("/p/adit.ddc").set(std::string(setting.name), std::string(setting.fallback)));
  }
}

TEST_CASE("the environment is read at each use, and only once") {
  Settings settings("/p/adit.ddc");
  settings.set("CSV_DIR", "${ADIT_TEST_PART}/csv");
  CHECK(mentions(message_of([&] { settings.folder("CSV_DIR"); }), "${ADIT_TEST_PART}"));
  setenv("ADIT_TEST_PART", "${x}", 1);
  CHECK(settings.folder("CSV_DIR") == "/p/${x}/csv");
  unsetenv("ADIT_TEST_PART");
  settings.set("CSV_DIR", "${OPEN");
  CHECK(fault_of([&] { settings.folder("CSV_DIR"); }) == Fault::BadSetting);
}

TEST_CASE("each target is an apply process, shown without its password") {
  Settings settings("/p/adit.ddc");
  CHECK(settings.applies().empty());
  CHECK(fault_of([&] { settings.source(); }) == Fault::NotConfigured);
  settings.set("APPLY2.APPLY_DATABASE", "postgresql://u:hunter2@h/db");
  settings.set("APPLY_DATABASE", "sqlite:a.db");
  CHECK(join(settings.applies(), " ") == "APPLY APPLY2");
  CHECK(settings.target("APPLY").address == "/p/a.db");
  const auto shown = settings.shown();
  CHECK(std::map(shown.begin(), shown.end()).at("APPLY2.APPLY_DATABASE") == "postgresql://u:***@h/db");
}

TEST_CASE("the last line that takes in a table decides whether it is prepared") {
  const NameIndex names = index_of({{"s", "a"}, {"s", "b"}, {"other", "a"}});
  Config config("/p/adit.ddc");
  config.selections = {
      {subject("s", "a"), false}, {subject("s")}, {subject("s", "b"), false}, {subject("gone")}};
  const Rules rules(config, names);
  CHECK(rules.prepares({"s", "a"}));
  CHECK(rules.prepares({"s", "made_later"}));
  CHECK_FALSE(rules.prepares({"s", "b"}));
  CHECK_FALSE(rules.prepares({"other", "a"}));
  CHECK(rules.scope() ==
        std::map<TableName, bool>{{{"s", ""}, true}, {{"s", "a"}, true}, {{"s", "b"}, false}});
  config.selections.push_back({{}, false});
  CHECK_FALSE(Rules(config, names).prepares({"s", "a"}));
}

TEST_CASE("a table's rule wins over its schema's, whatever their order") {
  Config config("/p/adit.ddc");
  config.selections = {{subject("s", "a"), true, {"x", "y"}, true},
                       {subject("s"), true, {"stage", ""}, false, true}};
  config.audit_rules = {
      {subject("s", "a"), "UPDATE", "NEW"}, {subject("s"), "UPDATE", "NO"}, {subject("s"), "SCN", ""}};
  const Rules rules(config, index_of({{"s", "a"}, {"s", "b"}}));
  StageRules expected{.schema = "stage",
                      .follows_ddl = false,
                      .updates = UpdateImages::None,
                      .metadata_names = {{"SCN", ""}}};
  CHECK(rules.stage_rules({"s", "b"}) == expected);
  expected.schema = "x";
  expected.table = "y";
  expected.updates = UpdateImages::New;
  CHECK(rules.stage_rules({"s", "a"}) == expected);
  CHECK(rules.loads({"s", "a"}));
  CHECK_FALSE(rules.loads({"s", "b"}));
}

TEST_CASE("rules that would break the stage table are refused") {
  const auto fault_with = [](const std::string& keyword, const std::string& value) {
    return fault_of([&] {
      StageRules rules;
      apply_rule({{}, keyword, value}, rules);
      check_stage_rules(rules, "s.t");
    });
  };
  CHECK(fault_with("COMMIT_SCN", "") == Fault::BadRule);
  CHECK(fault_with("CHANGE_SEQ", "") == Fault::BadRule);
  CHECK(fault_with("OLDCOL_PREFIX", "new_") == Fault::BadRule);
  CHECK(fault_with("OPCOL", "scn") == Fault::BadRule);
  CHECK(fault_with("INSERT", "OLD") == Fault::Syntax);
  CHECK(fault_with("OLDCOL_PREFIX", "") == Fault{});
}

TEST_CASE("a table that is prepared again ends the entry that fed its stage table") {
  Registry registry;
  CHECK(registry.is_empty());
  registry.add(test::sample_table({"a"}), 10, false);
  CHECK(registry.add(test::sample_table({"a"}), 20, true).table.id == TableId{2});
  CHECK(registry.at(TableId{1}).until == 20);
  CHECK(registry.at(TableId{2}).table.state.phase == CaptureState::Phase::AwaitingLoad);
  CHECK(registry.continues_another(TableId{2}));
  CHECK_FALSE(registry.continues_another(TableId{1}));
  CHECK_FALSE(registry.is_active(TableId{0}));
  CHECK_FALSE(registry.is_active(TableId{3}));
}

/// A pipeline in `first/` whose registry has been saved.
struct SavedRegistry {
  SavedRegistry() {
    make_folders(temp.path() / "first");
    replace_file(settings.ddc_file(), "");
    const FileLock lock = file.lock();
    registry = file.load();
    registry.source = "7001/5";
    registry.start = {2, 1000, "detail"};
    registry.scope = {{{"shop", ""}, true}, {{"shop", "log"}, false}};
    registry.add(test::sample_table({"a"}), 10, false).whole = true;
    registry.add(test::sample_table({"a", "b"}), 20, true);
    file.save(registry);
  }

  Registry load_for(const std::string& ddc_file) const {
    return RegistryFile(Settings(temp.path() / ddc_file)).load();
  }

  test::TempFolder temp;
  Settings settings{temp.path() / "first/adit.ddc"};
  RegistryFile file{settings};
  Registry registry;
};

TEST_CASE_FIXTURE(SavedRegistry, "a registry loads as it was saved, from a private folder") {
  CHECK(load_for("first/adit.ddc") == registry);
  CHECK(registry.pipeline.size() == 16);
  CHECK(load_for("first/other.ddc").pipeline != registry.pipeline);
  CHECK(fs::status(settings.data_dir()).permissions() == fs::perms::owner_all);
  CHECK(registry.in_scope({"shop", "new"}));
  CHECK_FALSE(registry.in_scope({"shop", "log"}));
}

TEST_CASE_FIXTURE(SavedRegistry, "only a save that differs is seen as a change") {
  RegistryFile(settings).save(registry);
  CHECK_FALSE(file.changed());
  registry.source.clear();
  RegistryFile(settings).save(registry);
  CHECK(file.changed());
}

TEST_CASE_FIXTURE(SavedRegistry, "a newer or damaged registry is refused") {
  const Path path = settings.data_dir() / "pipeline.json";
  const std::string text = read_file(path).value_or("");
  replace_file(path, replace_all(text, "\"version\":1", "\"version\":2"));
  CHECK(fault_of([&] { file.load(); }) == Fault::NewerFormat);
  replace_file(path, text.substr(0, text.size() / 2));
  CHECK(fault_of([&] { file.load(); }) == Fault::Damaged);
}

TEST_CASE_FIXTURE(SavedRegistry, "a copied DATA_DIR is refused until the original is gone") {
  fs::copy(temp.path() / "first", temp.path() / "second", fs::copy_options::recursive);
  CHECK(fault_of([&] { load_for("second/adit.ddc"); }) == Fault::Identity);
  fs::remove_all(temp.path() / "first");
  CHECK(load_for("second/adit.ddc") == registry);
}

TEST_CASE_FIXTURE(SavedRegistry, "two DDC files cannot share a DATA_DIR") {
  Settings other(temp.path() / "first/other.ddc");
  other.set("DATA_DIR", "adit.adit");
  CHECK(fault_of([&] { RegistryFile(other).load(); }) == Fault::Identity);
}

}  // namespace
}  // namespace adit
