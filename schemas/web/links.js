// Every link of the mesh that this pipeline is a node of, as a table from each node to each other.

import {askConsole, Refusal} from './api.js';
import {make, notice, part, refresh} from './dom.js';
import {capitalized, counted} from './format.js';

/**
 * @typedef {{from: string, to: string, process: string | null, state: string, commit_scn: number | null,
 *            detail: string}} Link
 */

/** @type {Record<string, string>} */
const levels = {running: 'good', forgotten: '', waiting: 'warning', paused: 'warning', disabled: 'warning'};

/**
 * @param {Link | undefined} link
 * @returns {HTMLElement}
 */
function cell(link) {
  if (!link) return make('td', 'faint', '–');
  const facts = [link.process, link.commit_scn !== null && `SCN ${link.commit_scn}`].filter(Boolean);
  return make('td', {},
    make('span', `state ${levels[link.state] ?? 'fault'}`, capitalized(link.state)),
    make('p', 'faint', facts.join(' · ')),
    link.detail && make('p', 'faint', link.detail));
}

/** @param {import('./api.js').Status} status */
export async function showLinks(status) {
  if (!status.has_links) {
    part('mesh').hidden = true;
    return;
  }
  try {
    /** @type {{links: Link[]}} */
    const {links} = await askConsole('api/links');
    part('mesh').hidden = links.length === 0;
    const nodes = [...new Set(links.flatMap(({from, to}) => [from, to]))].sort();
    const running = links.filter(({state}) => state === 'running').length;
    part('mesh-count').textContent = `${running} of ${counted(links.length, 'link')} running`;
    refresh(part('mesh-links'), make('table', {},
      make('tr', {}, make('td', {}), ...nodes.map((to) => make('th', {scope: 'col'}, `To ${to}`))),
      ...nodes.map((from) => make('tr', {}, make('th', {scope: 'row'}, `From ${from}`),
        ...nodes.map((to) => cell(links.find((link) => link.from === from && link.to === to)))))));
  } catch (error) {
    const refusal = Refusal.from(error);
    refresh(part('mesh-links'), notice('warning', capitalized(refusal.message), refusal.cure));
    part('mesh-count').textContent = '';
  }
}
