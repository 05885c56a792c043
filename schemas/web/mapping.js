// A table's mapping as the editor holds it, and the console commands that turn one into another.

/**
 * @typedef {{name: string, typed: string, type: string, key: boolean, excluded: boolean}} Column
 * @typedef {{keyword: string, default_name: string, required: boolean, audit: boolean}} Metadata
 *
 * @typedef {object} Queue
 * @property {string} url
 * @property {string} format
 * @property {string} delimiter
 * @property {string[]} columns As typed; none means all.
 * @property {boolean} [fixed] It is saved with a URL whose parts the page is not shown, or may not set.
 *
 * @typedef {object} Description What DESCRIBE gives.
 * @property {string} schema
 * @property {string} table
 * @property {string} typed
 * @property {boolean} prepared
 * @property {boolean} excluded
 * @property {boolean} noddl
 * @property {import('./api.js').TableName} rename
 * @property {Column[]} columns
 * @property {Metadata[]} metadata
 * @property {Record<string, string>} cdcaudit
 * @property {Record<string, string>} filters
 * @property {Queue[]} queues
 *
 * @typedef {object} Mapping
 * @property {boolean} prepared
 * @property {boolean} load
 * @property {boolean} noddl
 * @property {import('./api.js').TableName} rename
 * @property {Set<string>} excluded Columns, as typed.
 * @property {Record<string, string>} cdcaudit
 * @property {Record<string, string>} filters
 * @property {Queue[]} queues
 */

/** @type {(name: string) => string} */
const typedName = (name) => (/^[a-z0-9_]+$/.test(name) ? name : `"${name.replaceAll('"', '""')}"`);

/** @type {(text: string) => string} */
const quoted = (text) => `'${text.replaceAll('\'', '\'\'')}'`;

/** @type {(value: string) => string} */
const typedValue = (value) => (/^\w[\w.,:/-]*$/.test(value) ? value : quoted(value));

/**
 * @param {Description} description
 * @returns {Mapping}
 */
export function mappingOf({prepared, noddl, rename, columns, cdcaudit, filters, queues}) {
  return {
    prepared,
    load: false,
    noddl,
    rename: {...rename},
    excluded: new Set(columns.filter((column) => column.excluded).map((column) => column.typed)),
    cdcaudit: {...cdcaudit},
    filters: {...filters},
    queues: queues.map((queue) => ({
      ...queue,
      columns: [...queue.columns],
      delimiter: queue.delimiter || ',',
      fixed: /[?$*]/.test(queue.url),
    })),
  };
}

/**
 * CDCAUDIT refuses a rule that makes two columns collide even for a moment, so each comes when it does not.
 * @param {Description} description
 * @param {Mapping} draft
 * @returns {string[]}
 */
function auditCommands({typed, cdcaudit, metadata}, draft) {
  /** @type {(rules: Record<string, string>) => boolean} */
  const sound = (rules) => {
    const names = metadata.map(({keyword}) => rules[keyword].toUpperCase()).filter(Boolean);
    return new Set(names).size === names.length &&
      (rules.UPDATE !== 'YES' || rules.OLDCOL_PREFIX.toUpperCase() !== rules.NEWCOL_PREFIX.toUpperCase());
  };
  const rules = {...cdcaudit};
  const pending = Object.keys(rules).filter((keyword) => rules[keyword] !== draft.cdcaudit[keyword]);
  const commands = [];
  while (pending.length > 0) {
    const ready = pending.findIndex((keyword) => sound({...rules, [keyword]: draft.cdcaudit[keyword]}));
    const [keyword] = pending.splice(Math.max(ready, 0), 1);
    rules[keyword] = draft.cdcaudit[keyword];
    commands.push(`CDCAUDIT TABLE ${typed} ${keyword} ${rules[keyword] ? typedValue(rules[keyword]) : '-'}`);
  }
  return commands;
}

/**
 * @param {Description} description
 * @param {Mapping} draft
 * @returns {string[]}
 */
function prepareCommands({typed, schema, prepared, excluded, noddl, rename}, draft) {
  const wanted = {schema: draft.rename.schema || schema, table: draft.rename.table};
  const renames = wanted.schema !== (rename.schema || schema) || wanted.table !== rename.table;
  const options = [
    renames && `RENAME TO ${[wanted.schema, wanted.table].filter(Boolean).map(typedName).join('.')}`,
    draft.load && 'LOAD',
    draft.noddl && !noddl && 'NODDL',
  ].filter(Boolean);
  if (prepared && options.length === 0) return [];
  return [...(excluded ? [`INCLUDE TABLE ${typed}`] : []), [`PREPARE TABLE ${typed}`, ...options].join(' ')];
}

/**
 * @param {string} table
 * @param {Queue} queue
 * @returns {string}
 */
function publishCommand(table, {url, columns, format, delimiter}) {
  return [
    `PUBLISH TABLE ${table} TO ${typedValue(url)}`,
    columns.length > 0 && `COLUMNS (${columns.join(', ')})`,
    `FORMAT ${format}`,
    format === 'DELIMITED' && quoted(delimiter),
  ].filter(Boolean).join(' ');
}

/**
 * The rules come before PREPARE, so that an excluded column is never captured, the stage table is made as it
 * is to stay, and a queue misses no change.
 * @param {Description} description
 * @param {Mapping} draft
 * @returns {string[]}
 */
export function commandsFor(description, draft) {
  const {typed, columns, filters, queues} = description;
  const wanted = draft.prepared ? draft.queues.filter(({url}) => url) : [];
  const removals = queues.filter((queue) => wanted.every(({url}) => url !== queue.url))
    .map(({url}) => `UNPUBLISH TABLE ${typed} FROM ${typedValue(url)}`);
  if (!draft.prepared) return description.prepared ? [...removals, `UNPREPARE TABLE ${typed}`] : [];
  const published = queues.map((queue) => publishCommand(typed, queue));
  return [
    ...removals,
    ...columns.filter((column) => column.excluded !== draft.excluded.has(column.typed))
      .map((column) => `${column.excluded ? 'INCLUDE' : 'EXCLUDE'} COLUMN ${typed}.${column.typed}`),
    ...Object.entries(draft.filters).filter(([operation, condition]) => condition !== (filters[operation] ?? ''))
      .map(([operation, condition]) => `FILTER TABLE ${typed} ${operation} ${condition || '-'}`),
    ...auditCommands(description, draft),
    ...wanted.map((queue) => publishCommand(typed, queue)).filter((command) => !published.includes(command)),
    ...prepareCommands(description, draft),
  ];
}
