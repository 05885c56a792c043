// The captured tables with their counts, to search and sort.

import {element, fill, make, part, refresh} from './dom.js';
import {agoText, byName, countText, rateText} from './format.js';

/** @typedef {import('./api.js').TableCounts} TableCounts */
/**
 * @typedef {object} Row
 * @property {TableCounts} table
 * @property {string} name
 * @property {number} rate
 * @property {number} mined
 * @property {number | null} waiting For the apply that is furthest behind; null if there is no apply.
 * @property {number} conflicts
 * @property {number} last
 * @property {HTMLTableRowElement} node
 * @property {string} shown What the node says now.
 */

/** @type {['name' | 'rate' | 'mined' | 'waiting' | 'last', string][]} */
const headings = [['name', 'Table'], ['rate', 'Rate'], ['mined', 'Mined'], ['waiting', 'To apply'], ['last', 'Last change']];
/** More rows than this are drawn only on request, since each is drawn again every few seconds. */
const firstRows = 100;

export class Tables {
  /** @param {(table: TableCounts) => void} onChoice */
  constructor(onChoice) {
    /** @type {Map<string, Row>} */
    this.rows = new Map();
    this.time = 0;
    /** @type {typeof headings[0][0]} */
    this.order = 'mined';
    this.chosen = '';
    this.limit = firstRows;
    this.onChoice = onChoice;
    this.table = element('tables', HTMLTableElement);
    this.search = element('table-search', HTMLInputElement);
    this.search.oninput = () => this.arrange();
    part('table-more').onclick = () => {
      this.limit = Infinity;
      this.arrange();
    };
    this.showHeadings();
  }

  showHeadings() {
    fill(this.table.createTHead(), make('tr', {}, ...headings.map(([key, label]) => {
      const onclick = () => {
        this.order = key;
        this.showHeadings();
        this.arrange();
      };
      const ariaSort = key !== this.order ? 'none' : key === 'name' ? 'ascending' : 'descending';
      return make('th', {className: key, ariaSort}, make('button', {className: 'plain', onclick}, label));
    })));
  }

  /** @param {string} typed Empty for none. */
  choose(typed) {
    this.rows.get(this.chosen)?.node.classList.remove('chosen');
    this.rows.get(typed)?.node.classList.add('chosen');
    this.chosen = typed;
  }

  /**
   * @param {TableCounts[]} tables
   * @param {number} time
   */
  show(tables, time) {
    const before = this.rows;
    this.rows = new Map(tables.map((table) => {
      const old = before.get(table.typed);
      const applied = Object.values(table.applied);
      /** @type {Row} */
      const row = {
        table,
        name: `${table.schema}.${table.table}`,
        rate: old && time > this.time ? (Math.max(table.mined - old.mined, 0) * 1000) / (time - this.time) : 0,
        mined: table.mined,
        waiting: applied.length === 0 ? null : Math.max(table.mined - Math.min(...applied), 0),
        conflicts: Object.values(table.conflicts).reduce((sum, count) => sum + count, 0),
        last: table.last_commit_time ? Date.parse(table.last_commit_time) : 0,
        node: old?.node ?? make('tr', {onclick: () => this.onChoice(table)}),
        shown: old?.shown ?? '',
      };
      return [table.typed, row];
    }));
    this.time = time;
    this.arrange();
  }

  /**
   * @param {Row} row
   * @param {number} time
   */
  static write(row, time) {
    const {table} = row;
    const cells = {
      rate: row.rate === 0 ? '' : `${rateText(row.rate)}/s`,
      mined: countText(row.mined),
      waiting: row.waiting === null ? '–' : countText(row.waiting),
      last: row.last === 0 ? '–' : agoText((time - row.last) / 1000),
    };
    const shown = JSON.stringify([cells, table.trouble, row.conflicts]);
    if (shown === row.shown) return;
    row.shown = shown;
    refresh(row.node,
      make('td', 'name',
        make('button', {className: 'plain', title: 'Show its changes'}, make('span', 'faint', `${table.schema}.`), table.table),
        table.trouble && make('span', `tag ${table.trouble.includes('RELOAD') ? 'fault' : 'warning'}`, table.trouble),
        row.conflicts > 0 && make('span', 'tag warning', `${countText(row.conflicts)} refused`)),
      ...Object.entries(cells).map(([key, text]) => make('td', ['0', '–'].includes(text) ? `${key} faint` : key, text)));
  }

  arrange() {
    const wanted = this.search.value.trim().toLowerCase();
    const {order} = this;
    const rows = [...this.rows.values()].filter((row) => row.name.toLowerCase().includes(wanted));
    rows.sort((a, b) => Number(!a.table.trouble) - Number(!b.table.trouble) ||
      (order === 'name' ? 0 : (b[order] ?? 0) - (a[order] ?? 0)) || byName(a.name, b.name));
    const body = this.table.tBodies[0];
    const drawn = rows.slice(0, this.limit);
    for (const row of drawn) Tables.write(row, this.time);
    const nodes = new Set(drawn.map((row) => row.node));
    for (const node of [...body.rows]) if (!nodes.has(node)) node.remove();
    let next = body.firstElementChild;
    for (const node of nodes) {
      if (node === next) next = node.nextElementSibling;
      else body.insertBefore(node, next);
    }
    part('table-more').hidden = drawn.length === rows.length;
    part('table-more').textContent = `Show all ${countText(rows.length)}`;
    part('table-none').hidden = rows.length > 0;
    part('table-none').textContent = wanted ? 'No table has such a name.' : 'No table is captured.';
    part('table-count').textContent = `${wanted ? `${countText(rows.length)} of ` : ''}${countText(this.rows.size)}`;
  }
}
