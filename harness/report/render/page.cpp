#include "report/render/page.hpp"

#include <sstream>

namespace harness {
namespace {

constexpr const char* kHead = R"html(<!DOCTYPE html>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width">
)html";

constexpr const char* kStyle = R"(
:root{color-scheme:light dark}
body{font:15px/1.45 system-ui,sans-serif;max-width:1200px;margin:2em auto;padding:0 1em}
h1{font-size:1.5em;margin-bottom:.2em}h2{font-size:1.05em;margin:1.6em 0 .4em}
p{margin:.25em 0}p,h1,h2{overflow-wrap:anywhere}
.in1{margin-left:1em}.in2{margin-left:2em}pre{overflow-x:auto}.scroll{overflow:auto;max-height:36em}
table{border-collapse:collapse;margin:0 0 .6em;font-variant-numeric:tabular-nums}
th,td{padding:.15em .7em;text-align:left;border-bottom:1px solid #8883;white-space:nowrap}
th{position:sticky;top:0;background:Canvas;cursor:pointer}
th[aria-sort=ascending]::after{content:" ▲"}th[aria-sort=descending]::after{content:" ▼"}
.brief .scroll{max-height:12em}input{font:inherit;width:22em;max-width:90%;margin:.2em 0}
.figure{text-align:right}summary{cursor:pointer;padding:.15em 0}
.good{color:#1a8a42}.bad{color:#d1342b}.doubtful{color:#b87800}
svg{width:100%;max-width:960px;font-size:11px}circle,text{fill:currentColor}.label{opacity:.75}
.grid{stroke:#8884}.unity{stroke:#888}.mark{stroke:currentColor;stroke-width:2;fill:none}
.dots{stroke:currentColor;stroke-width:4;stroke-linecap:round;opacity:.45}
.c0{color:#2b7bd6}.c1{color:#e07000}.c2{color:#1a9e77}.c3{color:#c2479d}
.c4{color:#8462d6}.c5{color:#a08000}.c6{color:#d1342b}.c7{color:#00a0b8}
.faint{color:#8887}.faint .mark{stroke-width:1}.faint:hover{color:CanvasText}
.baseline .mark{stroke-dasharray:5 3}
)";

// It reads only the cells' text, and never writes markup.
constexpr const char* kScript = R"js(<script>
const scales = {n: 1e-9, 'µ': 1e-6, m: 1e-3, k: 1e3, K: 1e3, M: 1e6, G: 1e9, T: 1e12, P: 1e15};
function figure(text) {
  const [, sign, inverse, digits, prefix, unit] =
      text.match(/^([-+±]?)(1\/)?(\d[\d.]*(?:e[-+]?\d+)?)(?: ([nµmkKMGTP]?)|([%x])|$)/) ?? [];
  if (!digits) return NaN;
  const value = (sign == '-' ? -digits : +digits) * (scales[prefix] ?? 1);
  return inverse ? 1 / value : unit == '%' ? 1 + value / 100 : value;
}
for (const table of document.querySelectorAll('table')) {
  const [head, ...rows] = table.rows;
  const text = (row, column) => row.cells[column].textContent;
  for (const cell of head.cells) {
    cell.tabIndex = 0;
    cell.onkeydown = event => { if (event.key == 'Enter') cell.click(); };
    cell.onclick = () => {
      const sign = cell.getAttribute('aria-sort') == 'ascending' ? -1 : 1;
      for (const other of head.cells) other.removeAttribute('aria-sort');
      cell.setAttribute('aria-sort', sign > 0 ? 'ascending' : 'descending');
      const keys = new Map(rows.map(row => [row, text(row, cell.cellIndex)]));
      rows.sort((a, b) => {
        const [x, y] = [keys.get(a), keys.get(b)];
        return !x - !y || isNaN(figure(x)) - isNaN(figure(y)) ||
            sign * (figure(x) - figure(y) || x.localeCompare(y, 'en', {numeric: true}));
      });
      for (const row of rows) head.parentNode.append(row);
    };
  }
  if (rows.length < 8) continue;
  const input = document.createElement('input');
  input.type = 'search';
  input.placeholder = `Filter ${rows.length} rows: words, or column=value`;
  input.oninput = () => {
    const names = [...head.cells].map(cell => cell.textContent);
    const matches = (row, word) => {
      const column = names.findIndex(name => word.startsWith(name + '='));
      return column < 0 ? names.some((name, i) => text(row, i).includes(word))
                        : word == names[column] + '=' + text(row, column);
    };
    const words = input.value.split(' ').filter(Boolean);
    for (const row of rows) row.hidden = !words.every(word => matches(row, word));
  };
  table.parentNode.before(input);
}
</script>
)js";

}  // namespace

Page::Page(const std::string& title) {
  const pugi::xml_node html = add(document_, "html", {}, {{"lang", "en"}});
  add(add(html, "head"), "title", title);
  add(html.child("head"), "style", kStyle);
  body = add(html, "body");
  add(body, "h1", title);
}

std::string Page::text() const {
  std::ostringstream page;
  page << kHead;
  document_.save(
      page, "",
      pugi::format_raw | pugi::format_no_declaration | pugi::format_no_empty_element_tags);
  std::string text = page.str();
  return text.insert(text.rfind("</body>"), kScript) + "\n";
}

}  // namespace harness
