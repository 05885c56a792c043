// The last hour of each part's count and lag, and the series that are drawn from it.

/** @typedef {import('./api.js').Moment} Moment */
/** @typedef {import('./chart.js').Point} Point */

const hour = 3600000;
/** Samples that lie further apart than this have a time without mine between them. */
const longestStep = 15000;
const mostPoints = 150;

export class History {
  constructor() {
    /** @type {Moment[]} */
    this.moments = [];
  }

  get end() {
    return this.moments.at(-1)?.time ?? 0;
  }

  /** @param {Moment[]} moments */
  add(moments) {
    this.moments.push(...moments);
    this.moments = this.moments.filter((moment) => moment.time > this.end - hour);
  }

  /**
   * Changes a second between two moments. A load that is taken again makes a count fall.
   * @param {string} name
   * @param {Moment | undefined} before
   * @param {Moment | undefined} after
   * @returns {number | null}
   */
  static rateBetween(name, before, after) {
    const [first, last] = [before?.parts[name]?.[0] ?? null, after?.parts[name]?.[0] ?? null];
    if (!before || !after || first === null || last === null) return null;
    return (Math.max(last - first, 0) * 1000) / (after.time - before.time);
  }

  /**
   * @param {string} name
   * @returns {number | null}
   */
  rate(name) {
    return History.rateBetween(name, this.moments.at(-2), this.moments.at(-1));
  }

  /**
   * The mean rate and the greatest lag in each of a bounded number of steps.
   * @param {string} name
   * @param {number} span How far back, in milliseconds.
   * @returns {{rates: Point[], lags: Point[]}}
   */
  series(name, span) {
    /** @type {{rates: Point[], lags: Point[]}} */
    const {rates, lags} = {rates: [], lags: []};
    /** @type {(moment: Moment) => number} */
    const stepOf = (moment) => Math.floor(moment.time / (span / mostPoints));
    let start = 0;
    /** @type {number | null} */
    let lag = null;
    this.moments.forEach((moment, index) => {
      const next = this.moments[index + 1];
      const own = moment.parts[name]?.[1] ?? null;
      if (own !== null) lag = Math.max(lag ?? 0, own);
      const broken = next && next.time - moment.time > longestStep;
      if (next && !broken && stepOf(next) === stepOf(moment)) return;
      if (moment.time >= this.end - span) {
        rates.push([moment.time, start === index ? null : History.rateBetween(name, this.moments[start], moment)]);
        lags.push([moment.time, lag]);
        if (broken) for (const points of [rates, lags]) points.push([moment.time, null]);
      }
      start = broken ? index + 1 : index;
      lag = null;
    });
    return {rates, lags};
  }
}
