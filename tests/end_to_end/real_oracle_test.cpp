// Two archived logs that Oracle wrote, from ADIT_TEST_DATA.
#include <doctest/doctest.h>

#include "tests/end_to_end/oracle.hpp"
#include "tests/support/locations.hpp"

namespace adit::test {

TEST_CASE("real logs give LogMiner's row, SCN and transaction id") {
  const std::optional<std::filesystem::path> data = sample_data_folder();
  if (!data) return;
  const std::filesystem::path folder = *data / "oracle" / "free23-insert";
  RedoPipeline pipeline;
  // The folder also has files that are no logs.
  const std::string said =
      pipeline.adit(fmt::format("SET MINE_DATABASE 'oracle-redo:{0}'\nSET MINE_DICTIONARY "
                                "'{0}/TEST-chkpt-2266634.json'\nPREPARE SCHEMA olr_test\n"
                                "CDCAUDIT SCHEMA olr_test LUSER who\nCDCAUDIT SCHEMA olr_test OSPROC "
                                "process\nCDCAUDIT SCHEMA olr_test SERIAL serial\n"
                                "SYNC\nSYNC\nHEALTHCHECK\nLIST REDO\nDUMP REDO 15 FROM 2267707 LIMIT 9",
                                folder.string()));
  CHECK(said == Containing{"arch1_15_1224959854.dbf: may be deleted"});
  CHECK(said == Containing{"0x00000f.00000244.0168 SCN 2267707"});

  Database& target = pipeline.target();
  const std::string reference = quote_text(read_file(folder / "logminer-reference.json"));
  const Lines logminer =
      target.lines(fmt::format("SELECT substr({0} ->> 'op', 1, 1), {0} ->> 'scn', {0} ->> 'xid', {0} ->> "
                               "'$.after.ID', {0} ->> '$.after.NAME'",
                               reference));
  CHECK(pipeline.rows("olr_test_test_cdc", "operation, scn, transaction_id, new_id, new_name") == logminer);
  CHECK(pipeline.rows("olr_test_test_cdc", "commit_scn, date_change, date_commit, who, process, serial") ==
        Lines{"2267708|2026-03-07 01:44:40+00|2026-03-07 01:44:40+00|OLR_TEST|498|52353"});

  // Oracle's own rows have a DATE that the log's clock bears out, and a long NUMBER that the dictionary has
  // too.
  pipeline.adit("PREPARE AS OF 0 SCHEMA sys\nSYNC");
  CHECK(pipeline.rows("sys_user_", "operation, new_spare6, date_change") ==
        Lines{"U|2026-03-07 01:44:39|2026-03-07 01:44:39+00"});
  CHECK(pipeline.rows("sys_tab_", "operation, old_obj_, old_property") == Lines{"U|72726|17716740096"});
}

}  // namespace adit::test
