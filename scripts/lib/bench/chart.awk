# Draws lines of WORKLOAD, PEER and thousands of changes a second as SVG: a panel of bars for each workload.
# Adit's bars end the group of those that they are compared with.
{
  if (!($1 in rows)) workloads[++panels] = $1
  title[$1, ++rows[$1]] = $2
  rate[$1, rows[$1]] = $3
  if ($3 > greatest) greatest = $3
}

END {
  labels = 190; panel = 310; bar = 18
  for (p = 1; p <= panels; p++) {
    w = workloads[p]; x = labels + (p - 1) * panel; y = 56
    body = body sprintf("<text x='%d' y='46' font-weight='bold'>%s</text>\n", x, toupper(w))
    for (r = 1; r <= rows[w]; r++) {
      own = title[w, r] ~ /^Adit/
      width = rate[w, r] / greatest * (panel - 60)
      if (p == 1) body = body sprintf("<text x='%d' y='%d' text-anchor='end'>%s</text>\n", x - 8, y + 13, title[w, r])
      body = body sprintf("<rect x='%d' y='%d' width='%.1f' height='%d' fill='%s'/>\n", x, y, width, bar, own ? "#1f6fb2" : "#a8b0b8")
      body = body sprintf("<text x='%.1f' y='%d'>%d</text>\n", x + width + 5, y + 13, rate[w, r])
      y += bar + (own && title[w, r + 1] !~ /WAL engine/ ? 16 : 3)
    }
  }
  printf "<svg xmlns='http://www.w3.org/2000/svg' width='%d' height='%d' font-family='sans-serif' font-size='13'>\n", labels + panels * panel, y
  print "<rect width='100%' height='100%' fill='white'/>"
  printf "<text x='%d' y='20' font-size='15'>Thousand changes a second, draining a backlog</text>\n%s</svg>\n", labels, body
}
