# shellcheck shell=bash disable=SC2154
# Mine alone on a synthetic Oracle log of 1 GB, beside a plain read of the file. Both find it in the page cache.
# With transactions of ten rows it stays in memory; with eight transactions in all, it goes through the spill file.

measure_oracle() {
  local rows changes megabytes run plain mined peak
  heading "Mining a synthetic Oracle log into the trail"
  build adit_bench_redo
  for rows in 10 10000000; do
    mkdir -p "$work/redo"
    changes=$(build/adit_bench_redo "$work/redo" $((1024 * percent / 100)) $rows)
    megabytes=$(($(stat --format=%s "$work/redo/1.arc") >> 20))
    plain=() mined=() peak=0
    for ((run = 0; run < runs; run++)); do
      rm -rf "$work"/redo.{ddc,adit}
      adit redo <<<$'SET MINE_DATABASE oracle-redo:redo\nSET MINE_DICTIONARY redo/dictionary.json\nPREPARE SCHEMA shop'
      sync --file-system "$work"
      plain+=("$(microseconds dd if="$work/redo/1.arc" of=/dev/null bs=256K status=none)")
      mined+=("$(microseconds /usr/bin/time --format=%M --output="$work/peak" \
        build/adit --silent --ddcfile "$work/redo.ddc" SYNC MINE)")
      peak=$(calculate %d "$(<"$work/peak") / 1024 > $peak ? $(<"$work/peak") / 1024 : $peak")
      expect_rows Adit "$(build/adit --json --ddcfile "$work/redo.ddc" LIST PROGRESS | grep -oP '"total":\K\d+')" "$changes"
    done
    show "$megabytes MB, $changes changes, $((rows == 10 ? changes / rows : 8)) commits" \
      "$(calculate %.0f "$megabytes * 1e6 / $(median "${mined[@]}")") MB/s, $(
        calculate %.0f "$changes * 1e6 / $(median "${mined[@]}")") changes/s, in $peak MB"
    show "  a plain read of the file" "$(calculate %.0f "$megabytes * 1e6 / $(median "${plain[@]}")") MB/s"
    verdict 9 "Memory for an Oracle log, up to $rows rows a commit" "$peak" '<=' 256 MB
  done
  rm -rf "$work"/redo{,.ddc,.adit}
}
