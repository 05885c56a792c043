// A line chart over time. Pointing at it shows that moment's values in the legend.

import {fill, make, refresh, shape} from './dom.js';
import {clockText} from './format.js';

/**
 * @typedef {[time: number, value: number | null]} Point A null breaks the line.
 * @typedef {{name: string, colour: number, points: Point[]}} Series
 */

const height = 140;
const margin = {left: 48, right: 4, top: 8, bottom: 20};

/**
 * The least of 1, 2, 4, 6 or 8 times a power of ten that reaches `value`, so that its half is round too.
 * @param {number} value
 * @returns {number}
 */
export function roundUp(value) {
  const power = 10 ** Math.floor(Math.log10(value));
  return power * ([1, 2, 4, 6, 8].find((step) => step * power >= value) ?? 10);
}

/**
 * @param {Point[]} points
 * @returns {[number, number][][]}
 */
function unbroken(points) {
  /** @type {[number, number][][]} */
  const runs = [[]];
  for (const [time, value] of points) {
    if (value === null) runs.push([]);
    else runs[runs.length - 1].push([time, value]);
  }
  return runs.filter((run) => run.length > 0);
}

export class Chart {
  /**
   * @param {HTMLElement} node
   * @param {(value: number) => string} text
   * @param {(highest: number) => number} ceiling The top of the scale.
   */
  constructor(node, text, ceiling) {
    this.text = text;
    this.ceiling = ceiling;
    this.plot = shape('svg', {height, role: 'img'});
    this.legend = make('div', 'legend');
    /** @type {Series[]} */
    this.series = [];
    this.from = 0;
    this.to = 1;
    /** @type {number | null} */
    this.pointer = null;
    fill(node, this.plot, this.legend);
    this.plot.addEventListener('pointermove', (event) => this.point(event.offsetX));
    this.plot.addEventListener('pointerleave', () => this.point(null));
    new ResizeObserver(() => this.draw()).observe(this.plot);
  }

  /**
   * @param {Series[]} series
   * @param {number} from
   * @param {number} to
   */
  show(series, from, to) {
    Object.assign(this, {series, from, to});
    this.draw();
  }

  /** @param {number | null} pointer */
  point(pointer) {
    this.pointer = pointer !== null && pointer >= margin.left ? pointer : null;
    this.draw();
  }

  draw() {
    const right = this.plot.clientWidth - margin.right;
    const bottom = height - margin.bottom;
    if (right <= margin.left || this.series.length === 0) return;
    const top = this.ceiling(Math.max(0, ...this.series.map((one) => Math.max(...one.points.map((p) => p[1] ?? 0)))));
    /** @type {(time: number) => number} */
    const x = (time) => margin.left + ((time - this.from) / (this.to - this.from)) * (right - margin.left);
    /** @type {(value: number) => number} */
    const y = (value) => bottom - (value / top) * (bottom - margin.top);
    /** @type {(points: Point[]) => Point | undefined} */
    const chosen = (points) => points.find(([time]) => x(time) >= (this.pointer ?? Infinity)) ?? points.at(-1);
    const moment = this.pointer === null ? undefined : chosen(this.series[0].points)?.[0];

    const grid = [0, top / 2, top].flatMap((value) => [
      shape('line', {class: 'grid', x1: margin.left, x2: right, y1: y(value), y2: y(value)}),
      shape('text', {x: margin.left - 6, y: y(value) + 4, 'text-anchor': 'end'}, this.text(value)),
    ]);
    const times = ['start', 'middle', 'end'].map((anchor, index) => {
      const time = this.from + (index / 2) * (this.to - this.from);
      return shape('text', {x: x(time), y: height - 4, 'text-anchor': anchor}, clockText(time));
    });
    const lines = this.series.map(({colour, points}) => {
      const runs = unbroken(points).map((run) => run.map(([time, value]) => `${x(time).toFixed(1)} ${y(value).toFixed(1)}`));
      const line = runs.map((run) => `M${run.join('L')}h0`).join('');
      const area = runs.map((run) => `M${run[0].split(' ')[0]} ${bottom}L${run.join('L')}V${bottom}Z`).join('');
      return shape('g', {class: `colour${colour}`},
        shape('path', {class: 'area', d: area}), shape('path', {class: 'line', d: line}));
    });
    const cursor = moment ? shape('line', {class: 'cursor', x1: x(moment), x2: x(moment), y1: 0, y2: bottom}) : null;
    fill(this.plot, ...grid, ...times, ...lines, cursor);

    const keys = this.series.map(({name, colour, points}) => {
      const value = chosen(points)?.[1] ?? null;
      return make('span', `colour${colour}`, `${name} `, make('b', {}, value === null ? '–' : this.text(value)));
    });
    refresh(this.legend, ...keys, make('time', 'faint', moment ? clockText(moment) : ''));
    this.plot.setAttribute('aria-label', keys.length > 0 ? this.legend.innerText : '');
  }
}
