// Every node of the page is made here, from text. Nothing is ever parsed as HTML, and the page's security
// policy makes the browser refuse that too.

/** @typedef {Node | string | false | null | undefined} Child */

/**
 * @param {Child[]} children
 * @returns {(Node | string)[]}
 */
const present = (children) => children.flatMap((child) => child || []);

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string | Partial<HTMLElementTagNameMap[Tag]>} properties Or just its classes.
 * @param {Child[]} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function make(tag, properties, ...children) {
  const node = document.createElement(tag);
  Object.assign(node, typeof properties === 'string' ? {className: properties} : properties);
  node.append(...present(children));
  return node;
}

/**
 * @param {string} tag
 * @param {Record<string, string | number>} attributes
 * @param {Child[]} children
 * @returns {SVGElement}
 */
export function shape(tag, attributes, ...children) {
  const node = document.createElementNS('http://www.w3.org/2000/svg', tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, String(value));
  node.append(...present(children));
  return node;
}

/**
 * @param {Element} node
 * @param {Child[]} children
 */
export function fill(node, ...children) {
  node.replaceChildren(...present(children));
}

/**
 * Gives `node` the content of `children`, touching only what differs, so that a selection or an animation
 * survives a refresh. It is for nodes without listeners.
 * @param {Element} node
 * @param {Child[]} children
 */
export function refresh(node, ...children) {
  /** @type {(old: Node, fresh: Node) => void} */
  const merge = (old, fresh) => {
    const olds = [...old.childNodes];
    for (const child of [...fresh.childNodes]) {
      const own = olds.shift();
      if (!own) old.appendChild(child);
      else if (own.cloneNode().isEqualNode(child.cloneNode())) merge(own, child);
      else own.replaceWith(child);
    }
    for (const own of olds) own.remove();
  };
  merge(node, make('div', {}, ...children));
}

/**
 * @template {HTMLElement} Kind
 * @param {string} id
 * @param {new () => Kind} kind
 * @returns {Kind}
 */
export function element(id, kind) {
  const node = document.getElementById(id);
  if (!(node instanceof kind)) throw new Error(`the page has no ${id}`);
  return node;
}

/**
 * @param {string} id
 * @returns {HTMLElement}
 */
export const part = (id) => element(id, HTMLElement);

/**
 * @param {'fault' | 'warning' | 'good'} level
 * @param {string} text
 * @param {string} [cure]
 * @returns {HTMLElement}
 */
export function notice(level, text, cure) {
  return make('p', `notice ${level}`, make('span', {}, text), cure && make('span', 'cure', cure));
}
