// The mapping editor: a table is picked, its draft becomes console commands, and those are previewed and run.

import {ask, askConsole, Refusal} from './api.js';
import {element, fill, make, notice, part} from './dom.js';
import {mappingForm} from './form.js';
import {byName, capitalized, counted, countText} from './format.js';
import {commandsFor, mappingOf} from './mapping.js';

/** @typedef {import('./api.js').Result} Result */
/** @typedef {import('./api.js').TableName & {typed: string, prepared: boolean, obstacle: string}} SourceTable */
/** @typedef {{description: import('./mapping.js').Description, draft: import('./mapping.js').Mapping}} Edit */

/** How long typing must rest before the source is asked for a preview. */
const typingRest = 300;

/**
 * @param {unknown} error
 * @returns {HTMLElement}
 */
function refusalNotice(error) {
  const refusal = Refusal.from(error);
  return notice('fault', capitalized(refusal.message), refusal.cure);
}

/** @type {(result: Result) => HTMLElement[]} */
const warningsOf = ({warnings = []}) => warnings.map((warning) => notice('warning', capitalized(warning)));

/** @type {(result: Result) => HTMLElement[]} */
const remarksOf = (result) => [...warningsOf(result), ...(result.messages ?? []).map((text) => make('p', 'faint', text))];

export class Editor {
  constructor() {
    /** @type {SourceTable[] | null} */
    this.tables = null;
    this.typed = '';
    /** @type {Edit | null} */
    this.edit = null;
    /** @type {Map<string, Edit>} Drafts that were left for another table. */
    this.drafts = new Map();
    /** Counts what has been asked, so that a late answer is dropped. */
    this.turn = 0;
    this.timer = 0;
    /** The commands that are on show. */
    this.shown = '';
    this.search = element('source-search', HTMLInputElement);
    this.saveButton = element('save', HTMLButtonElement);
    this.search.oninput = () => this.showTables();
    this.saveButton.onclick = () => this.save();
    part('form').oninput = part('form').onchange = () => {
      if (!this.edit || this.commands().join('\n') === this.shown) return;
      this.drafts.set(this.typed, this.edit);
      this.showCommands([]);
    };
    part('revert').onclick = () => {
      this.drafts.delete(this.typed);
      this.describe([]);
    };
    part('copy').onclick = () => navigator.clipboard.writeText(`${this.shown}\n`);
    window.onbeforeunload = (event) => {
      if ([...this.drafts.values()].some((edit) => commandsFor(edit.description, edit.draft).length > 0)) event.preventDefault();
    };
  }

  commands() {
    return this.edit ? commandsFor(this.edit.description, this.edit.draft) : [];
  }

  /** @param {string} typed The table to edit; empty for none, which also reads the list again. */
  open(typed) {
    this.typed = typed;
    if (!this.tables || !typed) this.list();
    this.showTables();
    this.describe([]);
  }

  async list() {
    try {
      /** @type {{tables: SourceTable[]}} */
      const {tables} = await askConsole('api/tables');
      this.tables = tables.sort((a, b) => byName(a.schema, b.schema) || byName(a.table, b.table));
      this.showTables();
    } catch (error) {
      fill(part('source-tables'), refusalNotice(error));
    }
  }

  showTables() {
    if (!this.tables) return fill(part('source-tables'), make('p', 'empty', 'Asking the source…'));
    const wanted = this.search.value.trim().toLowerCase();
    const found = this.tables.filter(({schema, table}) => `${schema}.${table}`.toLowerCase().includes(wanted));
    const captured = this.tables.filter(({prepared}) => prepared).length;
    part('source-count').textContent = `${countText(captured)} of ${countText(this.tables.length)} captured`;
    const links = found.map(({schema, table, typed, prepared, obstacle}) => make('a',
      {
        href: `#mappings/${encodeURIComponent(typed)}`,
        className: obstacle ? 'refused' : prepared ? 'prepared' : '',
        title: obstacle ? `It ${obstacle}` : prepared ? 'Captured' : 'Not captured',
        ariaCurrent: String(typed === this.typed),
      },
      make('span', {}, make('span', 'faint', `${schema}.`), table)));
    const focused = part('source-tables').contains(document.activeElement);
    fill(part('source-tables'), ...links, found.length === 0 && make('p', 'empty', 'No table has such a name.'));
    if (focused) links.find((link) => link.ariaCurrent === 'true')?.focus();
  }

  /** @param {HTMLElement[]} news What the last save has said. */
  async describe(news) {
    const turn = ++this.turn;
    /** @type {(content: HTMLElement[], edit: Edit | null) => void} */
    const show = (content, edit) => {
      if (turn !== this.turn) return;
      this.edit = edit;
      fill(part('form'), ...content);
      part('form').inert = false;
      fill(part('ddl'));
      part('outcome').hidden = !edit;
      if (edit) this.showCommands(news);
    };
    if (!this.typed) return show([make('p', 'panel empty', 'Pick a table to see or change how it is captured.')], null);
    this.edit = null;
    this.saveButton.disabled = true;
    part('form').inert = true;
    try {
      let edit = this.drafts.get(this.typed);
      if (!edit) {
        /** @type {Edit['description']} */
        const description = await askConsole(`api/table?name=${encodeURIComponent(this.typed)}`);
        edit = {description, draft: mappingOf(description)};
        // Whoever picks a table that is not captured most likely wants it to be.
        if (news.length === 0) edit.draft.prepared = true;
      }
      show([mappingForm(edit.description, edit.draft)], edit);
    } catch (error) {
      show([...news, refusalNotice(error)], null);
    }
  }

  /** @param {HTMLElement[]} news */
  showCommands(news) {
    const turn = ++this.turn;
    const commands = this.commands();
    this.shown = commands.join('\n');
    fill(part('commands'), ...commands.map((command) => make('span', {}, `${command}\n`)),
      commands.length === 0 && make('span', 'faint', '# Nothing to save.'));
    this.saveButton.disabled = true;
    this.saveButton.textContent = commands.length === 0 ? 'Save' : `Save: run ${counted(commands.length, 'command')}`;
    for (const id of ['revert', 'copy']) element(id, HTMLButtonElement).disabled = commands.length === 0;
    fill(part('verdict'), ...news);
    part('ddl').classList.add('stale');
    clearTimeout(this.timer);
    this.timer = setTimeout(() => this.preview(turn, commands, news), part('ddl').hasChildNodes() ? typingRest : 0);
  }

  /**
   * @param {number} turn
   * @param {string[]} commands
   * @param {HTMLElement[]} news
   */
  async preview(turn, commands, news) {
    if (turn !== this.turn) return;
    try {
      /** @type {Result & {sql: string, alter_sql: string, dialect: string}} */
      const result = await askConsole('api/preview', {table: this.typed, commands});
      if (turn !== this.turn) return;
      /** @type {(text: string) => HTMLElement} */
      const comment = (text) => make('span', 'faint', `-- ${text}\n`);
      fill(part('ddl'),
        result.alter_sql && comment('Apply changes the stage table that exists:'),
        result.alter_sql && `${result.alter_sql}\n`,
        result.alter_sql && comment('A new one would be:'),
        result.sql || comment('Nothing is captured. A stage table that exists stays.'));
      part('ddl').classList.remove('stale');
      part('dialect').textContent = `for ${result.dialect}`;
      if (commands.length > 0) fill(part('verdict'), ...news, ...warningsOf(result));
      this.saveButton.disabled = commands.length === 0;
    } catch (error) {
      if (turn === this.turn) fill(part('verdict'), ...news, refusalNotice(error));
    }
  }

  async save() {
    const {typed, edit} = this;
    const commands = this.commands();
    Object.assign(this.saveButton, {disabled: true, textContent: 'Saving…'});
    part('mappings').inert = true;
    let news;
    let saved = false;
    try {
      /** @type {{results: Result[]}} */
      const {results} = await ask('api/save', {commands});
      const error = results.at(-1)?.error;
      const done = results.filter(({ok}) => ok).length;
      saved = !error;
      news = [
        error ? notice('fault', `${commands[done]} failed: ${error.cause}`, error.cure) : notice('good', 'Saved.'),
        ...(error && done > 0 ? [notice('warning', `The ${counted(done, 'command')} before it did run.`)] : []),
        ...results.flatMap(remarksOf),
      ];
    } catch (error) {
      news = [refusalNotice(error)];
    }
    this.drafts.delete(typed);
    if (!saved && edit) {
      // The draft stays, and is now compared with what did get saved.
      /** @type {Edit['description']} */
      const description = await askConsole(`api/table?name=${encodeURIComponent(typed)}`).catch(() => edit.description);
      this.drafts.set(typed, {description, draft: edit.draft});
    }
    await Promise.all([this.list(), this.describe(news)]);
    part('mappings').inert = false;
  }
}
