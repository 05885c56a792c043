// Puts the page together, and keeps it up to date while it can be seen.

import {ask, poll, Refusal, signOut, takeKey} from './api.js';
import {Chart, roundUp} from './chart.js';
import {Conflicts} from './conflicts.js';
import {element, fill, make, notice, part, refresh} from './dom.js';
import {Editor} from './editor.js';
import {Feed} from './feed.js';
import {capitalized, clockText, counted, durationText, rateText, sizeText} from './format.js';
import {History} from './history.js';
import {showLinks} from './links.js';
import {showPicture, showRetained} from './picture.js';
import {Tables} from './tables.js';

/** @typedef {import('./api.js').Status} Status */
/** @typedef {import('./api.js').TableCounts} TableCounts */

const colours = 6;
/** How often the tables are asked for while no count moves. */
const quietTables = 10000;
/** After this long without an answer, the figures are shown as stale. */
const silence = 10000;

const past = new History();
const feed = new Feed();
const conflicts = new Conflicts();
const editor = new Editor();
/** @type {Tables} */
const tables = new Tables((table) => followTable(table.typed === tables.chosen ? null : table));
const range = element('range', HTMLSelectElement);
const rateChart = new Chart(part('rate'), rateText, (highest) => roundUp(Math.max(highest, 10)));
const lagChart = new Chart(part('lag'), durationText, (highest) => {
  const unit = [86400, 3600, 60].find((seconds) => highest > seconds) ?? 1;
  return unit * roundUp(Math.max(highest / unit, 1));
});
/** @type {Status | null} */
let status = null;
/** @type {TableCounts[]} */
let broken = [];
let tablesSeen = {counts: '', at: 0};

const inOverview = () => !part('overview').hidden;

/** @param {TableCounts | null} table */
function followTable(table) {
  tables.choose(table?.typed ?? '');
  feed.follow(table);
}

function showCharts() {
  if (!status || past.end === 0) return;
  const span = Number(range.value) * 1000;
  const all = status.processes.map(({name, changes}, index) =>
    ({name, colour: index % colours, counts: changes !== null, ...past.series(name, span)}));
  rateChart.show(all.filter((one) => one.counts).map((one) => ({...one, points: one.rates})), past.end - span, past.end);
  lagChart.show(all.map((one) => ({...one, points: one.lags})), past.end - span, past.end);
}

/**
 * @param {string} level
 * @param {string} word
 */
function showHealth(level, word) {
  Object.assign(part('health'), {className: `state ${level}`, textContent: word});
  document.title = `${level === 'good' ? '' : `${word} · `}${status ? `${status.name} · ` : ''}Adit`;
}

/** @param {Status} status */
function showProblems({problems, source}) {
  const all = problems.map((problem) => ({...problem, text: `${problem.check.toUpperCase()}: ${problem.detail}`}));
  /** @type {(text: string, cure: string) => unknown} */
  const fault = (text, cure) => all.push({level: 'fault', check: '', detail: '', text, cure});
  if (source.error) fault(`The source: ${source.error.cause}`, source.error.cure);
  if ((source.retained?.bytes ?? 0) > source.max_retained_bytes) {
    fault(`The source keeps more than ${sizeText(source.max_retained_bytes)} of log`, 'HEALTHCHECK tells why');
  }
  if (broken.length > 0) {
    fault(`${counted(broken.length, 'table')} may have missed changes`,
      `run RELOAD TABLE ${broken[0].typed}${broken.length > 1 ? ', and likewise for the others' : ''}`);
  }
  all.sort((a, b) => Number(b.level === 'fault') - Number(a.level === 'fault'));
  refresh(part('problems'), ...all.map(({level, text, cure}) => notice(level, text, cure)));
  const faults = all.filter(({level}) => level === 'fault').length;
  if (faults > 0) showHealth('fault', counted(faults, 'fault'));
  else if (all.length > 0) showHealth('warning', counted(all.length, 'warning'));
  else showHealth('good', 'Healthy');
}

async function updateOverview() {
  try {
    /** @type {Status & {history: import('./api.js').Moment[]}} */
    const answer = await ask(`api/overview?after=${past.end}`, undefined, silence);
    status = answer;
    past.add(answer.history);
    part('name').textContent = answer.name;
    showProblems(answer);
    showPicture(answer, past);
    showRetained(answer);
    showCharts();
    part('offline').hidden = true;
  } catch (error) {
    const refusal = Refusal.from(error);
    const age = status ? `. The figures are those of ${clockText(status.time)}` : '';
    fill(part('offline'), make('span', {}, capitalized(refusal.message) + age), make('span', 'cure', refusal.cure));
    part('offline').hidden = false;
    showHealth('fault', 'No answer');
  }
  document.body.classList.toggle('stale', !part('offline').hidden);
}

async function updateTables() {
  const counts = JSON.stringify(status?.processes.map(({changes, conflicts: refused}) => [changes, refused]));
  const moving = [...tables.rows.values()].some((row) => row.rate > 0);
  if (counts === tablesSeen.counts && !moving && Date.now() - tablesSeen.at < quietTables) return;
  tablesSeen = {counts, at: Date.now()};
  /** @type {Status & {tables: TableCounts[]}} */
  const answer = await ask('status');
  broken = answer.tables.filter(({trouble}) => trouble.includes('RELOAD'));
  tables.show(answer.tables, answer.time);
}

async function showView() {
  await takeKey();
  const [view, table = ''] = location.hash.slice(1).split('/');
  const editing = view === 'mappings';
  for (const [name, shown] of /** @type {const} */ ([['overview', !editing], ['mappings', editing]])) {
    part(name).hidden = !shown;
    part(`to-${name}`).ariaCurrent = shown ? 'page' : 'false';
  }
  tablesSeen.at = 0;
  if (editing) editor.open(decodeURIComponent(table));
}

range.onchange = showCharts;
part('feed-table').onclick = () => followTable(null);
part('sign-out').onclick = signOut;
window.onhashchange = showView;
showView().finally(() => {
  poll(1000, () => true, updateOverview);
  poll(2000, inOverview, updateTables);
  poll(1000, () => inOverview() && !feed.paused, () => feed.update());
  poll(3000, inOverview, () => (status ? showLinks(status) : Promise.resolve()));
  poll(1000, inOverview, () => (status ? conflicts.update(status) : Promise.resolve()));
});
