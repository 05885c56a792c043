// The latest changes, with old and new values side by side.

import {ask} from './api.js';
import {fill, make, part} from './dom.js';
import {capitalized, clockText, counted, sizeText} from './format.js';

/**
 * @typedef {null | string | {cut: string, bytes: number} | {missing: true}} Value
 * @typedef {{name: string, key: boolean, old?: Value, new?: Value, changed?: boolean}} Column
 * @typedef {import('./api.js').TableName & {operation: string, commit_scn: string, change_seq: number,
 *           transaction_id: string, commit_time: string, columns?: Column[], note?: string}} Change
 */

/** @type {Record<string, string>} */
const operations = {I: 'insert', U: 'update', D: 'delete', T: 'truncate', L: 'load', S: 'schema'};
const mostEntries = 50;
const mostColumns = 5;

/**
 * What is no value looks different from any text.
 * @param {Value | undefined} value
 * @param {string} className
 * @returns {HTMLElement}
 */
function valueCell(value, className) {
  /** @type {(word: string) => HTMLElement} */
  const mark = (word) => make('i', 'mark', word);
  if (value === undefined) return make('td', 'none');
  if (value === null || value === '') return make('td', className, mark(value === null ? 'null' : 'empty'));
  if (typeof value === 'string') return make('td', className, make('div', {}, value));
  if ('missing' in value) return make('td', '', mark('not in the log'));
  return make('td', className, make('div', {}, value.cut), mark(`cut from ${sizeText(value.bytes)}`));
}

/**
 * @param {Column[]} columns
 * @returns {HTMLElement}
 */
function valuesTable(columns) {
  return make('table', 'values', ...columns.map((column) => make('tr', {},
    make('th', {scope: 'row', className: column.key ? 'key' : '', title: column.name}, column.name),
    valueCell(column.old, column.changed === false ? '' : 'old'),
    valueCell(column.new, column.changed === false ? '' : 'new'))));
}

export class Feed {
  constructor() {
    this.list = part('feed');
    this.button = part('feed-pause');
    this.paused = false;
    /** @type {import('./api.js').TableName | null} */
    this.table = null;
    this.run = '';
    this.count = 0;
    this.button.onclick = () => {
      this.list.scrollTop = 0;
      this.pause(!this.paused);
    };
    // What somebody is reading stays where it is.
    this.list.onscroll = () => this.list.scrollTop > 0 && this.pause(true);
  }

  /** @param {boolean} paused */
  pause(paused) {
    this.paused = paused;
    this.button.textContent = paused ? 'Resume' : 'Pause';
    this.button.classList.toggle('primary', paused);
  }

  /** @param {import('./api.js').TableName | null} table Null for all. */
  follow(table) {
    this.table = table && {schema: table.schema, table: table.table};
    this.count = 0;
    part('feed-table').hidden = !table;
    part('feed-table').textContent = table && `${table.schema}.${table.table}`;
    fill(this.list);
    this.pause(false);
  }

  async update() {
    const {table} = this;
    const query = new URLSearchParams({...table, run: this.run, after: String(this.count)});
    /** @type {{run: string, count: number, changes: Change[]}} */
    const {run, count, changes} = await ask(`api/feed?${query}`);
    if (table !== this.table || this.paused) return;
    const earlier = run === this.run ? [...this.list.querySelectorAll('.change')] : [];
    Object.assign(this, {run, count});
    part('feed-note').textContent = changes.length === mostEntries ? `the latest ${mostEntries}` : '';
    if (changes.length === 0 && earlier.length > 0) return;
    if (earlier.length === 0) fill(this.list);
    for (const node of earlier.slice(mostEntries - changes.length)) node.remove();
    this.list.prepend(...changes.map((change) => this.entry(change)));
    if (this.list.childElementCount === 0) this.list.append(make('li', 'empty', 'Changes appear here as they commit.'));
  }

  /**
   * @param {Change} change
   * @returns {HTMLElement}
   */
  entry(change) {
    const {columns = []} = change;
    const operation = operations[change.operation] ?? 'large';
    const weighty = columns.filter((column) => column.key || column.changed).slice(0, 2 * mostColumns);
    const others = columns.filter((column) => !weighty.includes(column));
    const few = new Set([...weighty, ...others.slice(0, Math.max(mostColumns - weighty.length, 0))]);
    const shown = few.size + 1 >= columns.length ? columns : columns.filter((column) => few.has(column));
    const values = valuesTable(shown);
    const more = make('button', 'plain more', `Show all ${counted(columns.length, 'column')}`);
    more.onclick = () => {
      this.pause(true);
      values.replaceWith(valuesTable(columns));
      more.remove();
    };
    const place = `SCN ${change.commit_scn}${change.change_seq > 0 ? ` #${change.change_seq}` : ''}`;
    return make('li', 'change',
      make('header', {},
        make('span', `operation ${operation}`, operation),
        make('h3', {}, make('span', 'faint', `${change.schema}.`), change.table),
        make('span', {className: 'faint', title: change.transaction_id && `Transaction ${change.transaction_id}`}, place),
        make('time', {className: 'faint', title: change.commit_time}, clockText(new Date(change.commit_time)))),
      change.note && make('p', {}, capitalized(change.note)),
      shown.length > 0 && values,
      shown.length < columns.length && more);
  }
}
