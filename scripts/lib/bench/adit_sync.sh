# shellcheck shell=bash disable=SC2154
# Adit: one SYNC, with the default settings and stage tables.

adit_sync_prepare() {
  build/adit --ddcfile "$work/$1.ddc" >/dev/null <<DDC
SET MINE_DATABASE $2
SET APPLY_DATABASE $3
PREPARE SCHEMA public
DDC
}

adit_sync_drain() {
  build/adit --ddcfile "$work/$1.ddc" SYNC >"$work/$1.log" 2>&1 || fail "SYNC failed: $(cat "$work/$1.log")"
}

adit_sync_count() {
  count_rows "$3" "SELECT DISTINCT format('%I.%I', stage_schema, stage_table) FROM adit_columns"
}
