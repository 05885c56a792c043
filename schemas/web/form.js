// The fields of a mapping. Each writes straight into the draft; the editor hears the events that follow.

import {fill, make} from './dom.js';

/** @typedef {import('./dom.js').Child} Child */
/** @typedef {import('./mapping.js').Description} Description */
/** @typedef {import('./mapping.js').Mapping} Mapping */
/** @typedef {import('./mapping.js').Queue} Queue */
/** @typedef {Partial<HTMLInputElement>} Properties */

/**
 * @param {boolean} checked
 * @param {(checked: boolean) => unknown} set
 * @param {Properties} properties
 * @param {Child[]} label
 * @returns {HTMLElement}
 */
function tick(checked, set, properties, ...label) {
  const input = make('input', {type: 'checkbox', checked, ...properties});
  input.oninput = () => set(input.checked);
  return make('label', 'tick', input, ...label);
}

/**
 * @param {string} value
 * @param {(value: string) => unknown} set
 * @param {Properties} properties
 * @returns {HTMLInputElement}
 */
function text(value, set, properties) {
  const input = make('input', {type: 'text', value, spellcheck: false, autocomplete: 'off', ...properties});
  input.oninput = () => set(input.value);
  return input;
}

/**
 * @param {string} name
 * @param {string} value
 * @param {Record<string, string>} choices
 * @param {(value: string) => unknown} set
 * @returns {HTMLElement}
 */
function choice(name, value, choices, set) {
  const select = make('select', {name}, ...Object.entries(choices).map(([key, label]) =>
    make('option', {value: key, selected: key === value}, label)));
  select.onchange = () => set(select.value);
  return select;
}

/** @type {(label: string, input: HTMLElement) => HTMLElement} */
const field = (label, input) => make('label', 'field', make('span', {}, label), input);

/** @type {(title: string, hint: string, ...children: Child[]) => HTMLElement} */
const group = (title, hint, ...children) =>
  make('section', 'group', make('h3', {}, title), make('p', 'faint', hint), ...children);

/** @type {(label: string, action: () => void) => HTMLElement} */
function button(label, action) {
  const node = make('button', {}, label);
  node.onclick = () => {
    const form = node.closest('#form');
    action();
    form?.dispatchEvent(new Event('input'));
  };
  return node;
}

/**
 * @param {Description} description
 * @param {Mapping} draft
 * @param {() => void} changed
 * @returns {HTMLElement}
 */
function columnsGroup({columns}, draft, changed) {
  const list = make('div', 'columns');
  const show = () => fill(list, ...columns.map(({name, typed, type, key}) => tick(
    !draft.excluded.has(typed),
    (checked) => {
      draft.excluded[checked ? 'delete' : 'add'](typed);
      changed();
    },
    {name: 'column', value: name},
    make('span', key ? 'name key' : 'name', name), make('span', 'faint', type))));
  /** @type {(excluded: typeof columns) => void} */
  const reset = (excluded) => {
    draft.excluded = new Set(excluded.map(({typed}) => typed));
    show();
    changed();
  };
  show();
  return group('Columns', 'A column without a tick reaches no trail, target, file or queue.', list,
    columns.length > 8 && make('div', 'row',
      button('Tick all', () => reset([])), button('Only the key', () => reset(columns.filter(({key}) => !key)))));
}

/**
 * @param {Description} description
 * @param {Mapping} draft
 * @returns {HTMLElement}
 */
function filtersGroup(description, {filters}) {
  /** @type {(operation: string, label: string, placeholder: string) => HTMLElement} */
  const condition = (operation, label, placeholder) => field(label,
    text(filters[operation] ?? '', (value) => (filters[operation] = value.trim()), {name: `filter ${operation}`, placeholder}));
  return group('Rows', 'A condition as in SQL. Without one, every row is captured.',
    condition('ALL', 'Only rows where', 'such as: region = \'EU\' AND amount > 0'),
    make('details', {open: Object.keys(description.filters).some((operation) => operation !== 'ALL')},
      make('summary', {}, 'Conditions for one kind of change'),
      condition('INSERT', 'Only inserts where', ''),
      condition('UPDATE', 'Only updates where', 'such as: OLD.price <> NEW.price'),
      condition('DELETE', 'Only deletes where', '')));
}

/**
 * @param {import('./mapping.js').Metadata} column
 * @param {Record<string, string>} rules
 * @returns {HTMLElement}
 */
function metadataField({keyword, default_name: usual, required}, rules) {
  const name = text(rules[keyword] || usual, (value) => (rules[keyword] = value.trim() || usual),
    {name: `${keyword} name`, disabled: !rules[keyword], placeholder: usual, ariaLabel: `The name of ${keyword}`});
  /** @type {(checked: boolean) => void} */
  const set = (checked) => {
    name.disabled = !checked;
    rules[keyword] = checked ? name.value.trim() || usual : '';
  };
  return make('div', 'metadata', tick(rules[keyword] !== '', set, {name: keyword, disabled: required}, keyword), name);
}

/**
 * @param {Description} description
 * @param {Mapping} draft
 * @returns {HTMLElement}
 */
function stageGroup({schema, table, metadata}, {rename, cdcaudit: rules}) {
  /** @type {(keyword: string, label: string) => HTMLElement} */
  const operation = (keyword, label) =>
    tick(rules[keyword] === 'YES', (checked) => (rules[keyword] = checked ? 'YES' : 'NO'), {name: keyword}, label);
  /** @type {(keyword: string, label: string) => HTMLElement} */
  const prefix = (keyword, label) =>
    field(label, text(rules[keyword], (value) => (rules[keyword] = value.trim()), {name: keyword, placeholder: 'none'}));
  /** @type {(audit: boolean, title: string) => HTMLElement} */
  const further = (audit, title) => make('details', {}, make('summary', {}, title),
    ...metadata.filter((column) => column.audit === audit).map((column) => metadataField(column, rules)));
  const images = {YES: 'Both values', NEW: 'New values', OLD: 'Old values', NO: 'No row'};
  return group('Stage table', 'One row for each change, in every target and in CSV files.',
    make('div', 'pair',
      field('Schema', text(rename.schema, (value) => (rename.schema = value.trim()), {name: 'schema', placeholder: schema})),
      field('Name', text(rename.table, (value) => (rename.table = value.trim()), {name: 'table', placeholder: table})),
      prefix('OLDCOL_PREFIX', 'Prefix of old values'),
      prefix('NEWCOL_PREFIX', 'Prefix of new values'),
      field('An update gives', choice('UPDATE', rules.UPDATE, images, (value) => (rules.UPDATE = value)))),
    make('div', 'row', operation('INSERT', 'Inserts'), operation('DELETE', 'Deletes'), operation('TRUNCATE', 'Truncations')),
    further(false, 'Columns that describe the change'),
    further(true, 'Columns that say who made it'));
}

/**
 * @param {Queue} queue
 * @param {string[]} names The columns that are captured, as typed.
 * @param {() => void} remove
 * @returns {HTMLElement}
 */
function queueFields(queue, names, remove) {
  const formats = {JSON: 'JSON', DEBEZIUM: 'Debezium', SQL: 'SQL', DELIMITED: 'Delimited'};
  const delimiter = field('Delimiter (\\t is a tab)',
    text(queue.delimiter, (value) => (queue.delimiter = value), {name: 'delimiter'}));
  /** @type {(format: string) => void} */
  const setFormat = (format) => {
    queue.format = format;
    delimiter.hidden = format !== 'DELIMITED';
  };
  setFormat(queue.format);
  const chosen = make('div', 'row');
  const showColumns = () => fill(chosen, ...names.map((name) => tick(
    queue.columns.includes(name),
    (checked) => (queue.columns = checked ? [...queue.columns, name] : queue.columns.filter((own) => own !== name)),
    {name: 'queue column', value: name}, name)));
  showColumns();
  const url = text(queue.url, (value) => (queue.url = value.trim()),
    {name: 'url', placeholder: 'nats://host:4222/subject or kafka://host:9092/topic'});
  return make('div', 'queue',
    make('fieldset', {disabled: queue.fixed},
      field('Queue', url),
      make('div', 'pair', field('Format', choice('format', queue.format, formats, setFormat)), delimiter),
      make('p', 'faint', 'Its columns, in the order in which you tick them; with none, all.'),
      chosen),
    queue.fixed && make('p', 'faint', 'Its URL has credentials or options, so only the console can change it.'),
    make('div', 'row', button('Remove this queue', remove)));
}

/**
 * @param {Description} description
 * @param {Mapping} draft
 * @returns {HTMLElement}
 */
export function mappingForm(description, draft) {
  const queues = make('div', {});
  const showQueues = () => {
    const names = description.columns.map(({typed}) => typed).filter((name) => !draft.excluded.has(name));
    for (const queue of draft.queues) {
      // No columns would mean all of them.
      const left = queue.columns.filter((name) => !draft.excluded.has(name));
      if (!queue.fixed && left.length > 0) queue.columns = left;
    }
    fill(queues, ...draft.queues.map((queue) => queueFields(queue, names, () => {
      draft.queues = draft.queues.filter((other) => other !== queue);
      showQueues();
    })));
  };
  showQueues();
  const body = make('fieldset', {},
    make('div', 'group row',
      !description.prepared &&
        tick(draft.load, (checked) => (draft.load = checked), {name: 'load'}, 'First load the rows that exist'),
      tick(!draft.noddl, (checked) => (draft.noddl = !checked), {name: 'follow', disabled: description.noddl},
        'Follow schema changes')),
    columnsGroup(description, draft, showQueues),
    filtersGroup(description, draft),
    stageGroup(description, draft),
    group('Queues', 'Each change is also sent as a message.', queues, make('div', 'row', button('Add a queue', () => {
      draft.queues.push({url: '', format: 'JSON', delimiter: ',', columns: []});
      showQueues();
      queues.lastElementChild?.querySelector('input')?.focus();
    }))));
  /** @type {(checked: boolean) => void} */
  const capture = (checked) => {
    draft.prepared = checked;
    body.disabled = !checked;
  };
  capture(draft.prepared);
  return make('section', 'panel',
    make('header', {},
      make('h2', {}, make('span', 'faint', `${description.schema}.`), description.table),
      make('span', description.prepared ? 'state good' : 'state', description.prepared ? 'Captured' : 'Not captured yet'),
      tick(draft.prepared, capture, {name: 'prepared'}, 'Capture')),
    body);
}
