// The changes that a target has refused. The target is asked only if there may be news.

import {askConsole, Refusal} from './api.js';
import {make, notice, part, refresh} from './dom.js';
import {capitalized, countText} from './format.js';

/**
 * @typedef {import('./api.js').TableName & {id: number, state: string, process: string, detail: string}} Conflict
 */

const recheck = 15000;
const mostShown = 50;

/**
 * @param {Conflict} conflict
 * @returns {HTMLElement}
 */
function entry({id, state, schema, table, process, detail}) {
  const waiting = state === 'WAITING';
  return make('div', 'conflict',
    make('header', {},
      make('span', waiting ? 'tag fault' : 'tag', {WAITING: 'waiting', RETRY: 'retried', DISCARD: 'discarded'}[state] ?? state),
      make('h3', {}, `${schema}.${table}`),
      make('span', 'faint', `conflict ${id} on ${process}`)),
    make('p', {}, detail),
    waiting && make('p', 'faint', 'Mend the target and run ', make('code', {}, `START ${process}`),
      ', or first pass over this change with ', make('code', {}, `RESOLVE CONFLICT ${id} AS DISCARD ON ${process}`), '.'));
}

export class Conflicts {
  constructor() {
    this.seen = '';
    /** When to ask again although nothing has changed. */
    this.due = Infinity;
  }

  /** @param {import('./api.js').Status} status */
  async update({processes}) {
    const applies = processes.filter((process) => process.conflicts > 0);
    const seen = JSON.stringify(applies.map(({name, state, conflicts}) => [name, state, conflicts]));
    if (applies.length === 0 || (seen === this.seen && Date.now() < this.due)) return;
    Object.assign(this, {seen, due: Date.now() + recheck});
    try {
      /** @type {{conflicts: Conflict[]}} */
      const {conflicts} = await askConsole('api/conflicts');
      const waiting = conflicts.filter(({state}) => state === 'WAITING');
      const settled = conflicts.filter(({state}) => state !== 'WAITING').reverse();
      if (waiting.length === 0) this.due = Infinity;
      part('conflict-count').textContent = `${countText(waiting.length)} waiting`;
      refresh(part('conflict-list'), ...waiting.map(entry), settled.length > 0 && make('details', {},
        make('summary', {}, `${countText(settled.length)} resolved`), ...settled.slice(0, mostShown).map(entry)));
      part('conflicts').classList.toggle('settled', waiting.length === 0);
    } catch (error) {
      const refusal = Refusal.from(error);
      refresh(part('conflict-list'), notice('warning', capitalized(refusal.message), refusal.cure));
      part('conflict-count').textContent = '';
    }
  }
}
