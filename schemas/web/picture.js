// The pipeline as a picture, and what its source and its trail keep.

import {make, part, refresh} from './dom.js';
import {capitalized, counted, countText, durationText, rateText, sizeText} from './format.js';

/** @typedef {import('./api.js').Process} Process */
/** @typedef {import('./api.js').Status} Status */
/** @typedef {import('./dom.js').Child} Child */
/** @typedef {[level: '' | 'good' | 'warning' | 'fault', word: string]} State */

/** @type {Record<string, string>} */
const engineNames = {mysql: 'MySQL', postgresql: 'PostgreSQL', sqlite: 'SQLite'};
const roles = {
  mine: 'Reads the source’s log',
  apply: 'Stage tables',
  far: 'On another machine',
  csv: 'Files',
  queue: 'Messages',
  subscriber: 'A subscriber',
  reader: 'The trail is kept for it',
};

/**
 * @param {Process} process
 * @param {Status} status
 * @returns {State}
 */
function stateOf(process, status) {
  const problem = status.problems.find(({check, detail}) =>
    check === process.name.toLowerCase() || detail.startsWith(`${process.name} `));
  if (process.state === null) return process.lag_seconds ? ['', 'Behind'] : ['good', 'Up to date'];
  // A subscriber comes and goes as it likes.
  if (process.state !== 'running') {
    return [problem?.level ?? (process.kind === 'subscriber' ? '' : 'warning'), capitalized(process.state)];
  }
  if (process.troubles.length > 0) return ['fault', 'In trouble'];
  if (process.waits_for_load) return ['good', 'Awaits a load'];
  return problem ? [problem.level, 'Behind'] : ['good', 'Running'];
}

/**
 * @param {string} role
 * @param {string} name
 * @param {State} state
 * @param {string} place
 * @param {[string, string][]} facts
 * @returns {HTMLElement}
 */
function card(role, name, [level, word], place, facts) {
  return make('div', `card ${level}`,
    make('header', {}, make('h3', {}, name), make('span', `state ${level}`, word)),
    make('p', {className: 'faint', title: place}, place || role),
    make('dl', {}, ...facts.map(([label, value]) => make('div', {}, make('dt', {}, label), make('dd', {}, value)))));
}

/** @type {(flowing: unknown) => HTMLElement} */
const pipe = (flowing) => make('div', flowing ? 'pipe flowing' : 'pipe');

/**
 * @param {Status['source']} source
 * @returns {string}
 */
function keptText({retained}) {
  if (retained?.bytes != null) return sizeText(retained.bytes);
  return retained?.rows == null ? '–' : counted(retained.rows, 'row');
}

/**
 * @param {Status} status
 * @param {import('./history.js').History} history
 */
export function showPicture(status, history) {
  const {source, trail, processes: [mine, ...readers]} = status;
  if (!mine) return;
  /** @type {(process: Process) => HTMLElement} */
  const processCard = (process) => {
    const rate = history.rate(process.name);
    /** @type {[string, string][]} */
    const facts = [['Lag', process.lag_seconds === null ? '–' : durationText(process.lag_seconds)]];
    if (process.changes !== null) {
      facts.push(['Rate', rate === null ? '–' : `${rateText(rate)}/s`], ['Changes', countText(process.changes)]);
    }
    return card(roles[process.kind], process.name, stateOf(process, status), process.remark || process.destination, facts);
  };
  /** @type {State} */
  const sourceState = source.error ? ['fault', 'In trouble'] : source.retained ? ['good', 'Reachable'] : ['', 'Unknown'];
  /** @type {State} */
  const trailState = trail.bytes > trail.max_bytes * 0.8 ? ['warning', 'Near its limit'] : ['good', 'Has room'];
  const flowing = history.rate(mine.name);
  /** @type {(reader: Process) => unknown} */
  const takes = (reader) => history.rate(reader.name) ?? (flowing && reader.state === 'running');
  refresh(part('picture'),
    card('Source', engineNames[source.engine] ?? source.engine, sourceState, source.url, [['Retained', keptText(source)]]),
    pipe(flowing),
    processCard(mine),
    pipe(flowing),
    card('Committed changes, in order', 'Trail', trailState, '',
      [['Size', sizeText(trail.bytes)], ['Files', countText(trail.files)]]),
    pipe(readers.some(takes)),
    make('div', 'readers',
      ...readers.map((reader) => make('div', 'reader', pipe(takes(reader)), processCard(reader))),
      readers.length === 0 &&
        make('div', 'reader', pipe(false), make('div', 'card faint', 'Nothing reads the trail yet.'))));
}

/**
 * @param {string} label
 * @param {string} amount
 * @param {number | null} share Of its limit, if it has one.
 * @param {Child[]} remarks
 * @returns {HTMLElement}
 */
function gauge(label, amount, share, ...remarks) {
  return make('div', 'gauge',
    make('p', {}, make('span', {}, label), make('b', {}, amount)),
    share !== null && make('meter', {value: share, low: 0.8, high: 0.99, optimum: 0, ariaLabel: label}),
    make('p', 'faint', remarks.filter(Boolean).join(' · ')));
}

/** @param {Status} status */
export function showRetained({source, trail}) {
  const {bytes = null, unmined_bytes: unmined = null, room_bytes: room = null, rows = null} = source.retained ?? {};
  const limit = Math.min(source.max_retained_bytes, room === null ? Infinity : (bytes ?? 0) + room);
  refresh(part('retained'),
    gauge('In the source', keptText(source), bytes === null ? null : bytes / Math.max(limit, 1),
      unmined !== null && `${sizeText(unmined)} not confirmed`,
      bytes !== null && `a fault at ${sizeText(source.max_retained_bytes)}`,
      room !== null && `the slot is lost after ${sizeText(room)} more`,
      rows !== null && 'Its journal, which mine trims now and then'),
    gauge('In the trail', sizeText(trail.bytes), trail.bytes / Math.max(trail.max_bytes, 1),
      counted(trail.files, 'file'), `mine waits at ${sizeText(trail.max_bytes)}`));
}
