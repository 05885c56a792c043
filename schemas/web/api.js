// Mine's routes, and what they give. docs/web.md describes them.

/**
 * @typedef {{number: number, cause: string, cure: string}} Failure
 * @typedef {{schema: string, table: string}} TableName
 *
 * @typedef {object} Process
 * @property {string} name
 * @property {'mine' | 'apply' | 'far' | 'csv' | 'queue' | 'subscriber' | 'reader'} kind
 * @property {'running' | 'paused' | 'stalled' | 'stopped' | 'disabled' | 'silent' | null} state
 * @property {string} remark
 * @property {string} destination
 * @property {number | null} changes
 * @property {number} conflicts
 * @property {number | null} lag_seconds
 * @property {boolean} waits_for_load
 * @property {string[]} troubles
 *
 * @typedef {Record<'bytes' | 'unmined_bytes' | 'room_bytes' | 'rows', number | null>} Retained
 *
 * @typedef {object} Status
 * @property {string} name
 * @property {number} time
 * @property {boolean} healthy
 * @property {boolean} has_links
 * @property {{level: 'fault' | 'warning', check: string, detail: string, cure: string}[]} problems
 * @property {{engine: string, url: string, retained: Retained | null, error: Failure | null,
 *             max_retained_bytes: number}} source
 * @property {{bytes: number, files: number, max_bytes: number}} trail
 * @property {Process[]} processes
 *
 * @typedef {TableName & {typed: string, trouble: string, mined: number, last_commit_time: string | null,
 *                        applied: Record<string, number>, conflicts: Record<string, number>}} TableCounts
 *
 * @typedef {{time: number, parts: Record<string, [changes: number | null, lag: number | null]>}} Moment
 *
 * @typedef {{ok: boolean, error?: Failure, messages?: string[], warnings?: string[]}} Result
 */

const keyName = `adit key ${location.pathname}`;

export class Refusal extends Error {
  /** @param {{cause: string, cure: string}} failure */
  constructor(failure) {
    super(failure.cause);
    this.cure = failure.cure;
  }

  /**
   * @param {unknown} error
   * @returns {Refusal}
   */
  static from(error) {
    if (error instanceof Refusal) return error;
    throw error;
  }
}

/** Takes the key that signing in has put after the address. Any site can link to one, so it is tried first. */
export async function takeKey() {
  if (!location.hash.startsWith('#key=')) return;
  const key = location.hash.slice('#key='.length);
  history.replaceState(null, '', location.pathname);
  const trial = await fetch('api/overview', {method: 'HEAD', headers: {'X-Adit-Key': key}}).catch(() => null);
  if (trial && trial.status !== 401) localStorage.setItem(keyName, key);
}

/**
 * GETs a route, or POSTs `body` to it. Throws a Refusal.
 * @template Answer
 * @param {string} path
 * @param {object} [body]
 * @param {number} [patience] In milliseconds. By default mine's own limits decide.
 * @returns {Promise<Answer>}
 */
export async function ask(path, body, patience) {
  const request = new AbortController();
  const timer = patience && setTimeout(() => request.abort(), patience);
  const headers = {'X-Adit-Key': localStorage.getItem(keyName) ?? '', 'Content-Type': 'application/json'};
  let answer;
  try {
    const response = await fetch(path,
      {method: body ? 'POST' : 'GET', headers, body: body && JSON.stringify(body), signal: request.signal});
    if (response.status === 401) location.replace('sign-in');
    answer = await response.json();
  } catch {
    throw new Refusal({cause: 'mine does not answer', cure: 'if it has stopped, run START ALL'});
  } finally {
    clearTimeout(timer);
  }
  if (answer.error) throw new Refusal(answer.error);
  return answer;
}

/**
 * For a route that runs one console command: its document. Throws a Refusal if it failed.
 * @template Document
 * @param {string} path
 * @param {object} [body]
 * @returns {Promise<Document & Result>}
 */
export async function askConsole(path, body) {
  /** @type {{results: [Document & Result]}} */
  const {results: [result]} = await ask(path, body);
  if (result.error) throw new Refusal(result.error);
  return result;
}

export async function signOut() {
  await ask('sign-out', {}).catch(Refusal.from);
  localStorage.removeItem(keyName);
  location.replace('sign-in');
}

/**
 * Repeats `step` with a rest in between, but only while the page can be seen and `wanted` holds. A Refusal
 * does not end that.
 * @param {number} rest In milliseconds.
 * @param {() => boolean} wanted
 * @param {() => Promise<void>} step
 */
export async function poll(rest, wanted, step) {
  for (;;) {
    const due = !document.hidden && wanted();
    if (due) await step().catch((error) => error instanceof Refusal || console.error(error));
    await new Promise((resolve) => setTimeout(resolve, due ? rest : 200));
  }
}
