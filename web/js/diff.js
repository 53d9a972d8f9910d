// Aligns two lists of strings: by patience diff, and by their longest common subsequence where no
// item is unique.

const LARGEST_TABLE = 4_000_000;

function uniquePositions(items, from, to) {
  const positions = new Map();
  for (let at = from; at < to; at++) {
    positions.set(items[at], positions.has(items[at]) ? -1 : at);
  }
  return positions;
}

/** The longest run of pairs whose second members increase too. */
function longestIncreasing(pairs) {
  const tails = [];
  for (const pair of pairs) {
    let [low, high] = [0, tails.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      [low, high] = tails[middle].pair[1] < pair[1] ? [middle + 1, high] : [low, middle];
    }
    tails[low] = { pair, previous: tails[low - 1] };
  }
  const run = [];
  for (let link = tails.at(-1); link; link = link.previous) {
    run.push(link.pair);
  }
  return run.reverse();
}

function anchorsIn(a, b, [aFrom, aTo, bFrom, bTo]) {
  const inB = uniquePositions(b, bFrom, bTo);
  const pairs = Array.from(uniquePositions(a, aFrom, aTo), ([item, at]) => [at, inB.get(item)]);
  return longestIncreasing(pairs.filter(([inLeft, inRight]) => inLeft >= 0 && inRight >= 0));
}

function commonSubsequence(a, b, [aFrom, aTo, bFrom, bTo]) {
  const width = bTo - bFrom + 1;
  const cell = (i, j) => (i - aFrom) * width + (j - bFrom);
  if (cell(aTo, bTo) > LARGEST_TABLE) {
    return [];
  }
  const lengths = new Uint16Array(cell(aTo, bTo) + 1);
  for (let i = aTo - 1; i >= aFrom; i--) {
    for (let j = bTo - 1; j >= bFrom; j--) {
      lengths[cell(i, j)] =
        a[i] === b[j]
          ? lengths[cell(i + 1, j + 1)] + 1
          : Math.max(lengths[cell(i + 1, j)], lengths[cell(i, j + 1)]);
    }
  }
  const pairs = [];
  for (let [i, j] = [aFrom, bFrom]; i < aTo && j < bTo; ) {
    if (a[i] === b[j]) {
      pairs.push([i++, j++]);
    } else if (lengths[cell(i + 1, j)] >= lengths[cell(i, j + 1)]) {
      i++;
    } else {
      j++;
    }
  }
  return pairs;
}

/** For each item of `a`, the position of its equal in `b`, or -1. */
function partners(a, b) {
  const partner = new Int32Array(a.length).fill(-1);
  const gaps = [[0, a.length, 0, b.length]];
  while (gaps.length > 0) {
    let [aFrom, aTo, bFrom, bTo] = gaps.pop();
    while (aFrom < aTo && bFrom < bTo && a[aFrom] === b[bFrom]) {
      partner[aFrom++] = bFrom++;
    }
    while (aFrom < aTo && bFrom < bTo && a[aTo - 1] === b[bTo - 1]) {
      partner[--aTo] = --bTo;
    }
    const gap = [aFrom, aTo, bFrom, bTo];
    const anchors = anchorsIn(a, b, gap);
    for (const [i, j] of anchors.length > 0 ? anchors : commonSubsequence(a, b, gap)) {
      partner[i] = j;
      gaps.push([aFrom, i, bFrom, j]);
      [aFrom, bFrom] = [i + 1, j + 1];
    }
    if (anchors.length > 0) {
      gaps.push([aFrom, aTo, bFrom, bTo]);
    }
  }
  return partner;
}

/** Rows of {left, right, isSame}: positions in `a` and `b`, or null where one has nothing. */
export function align(a, b) {
  const partner = partners(a, b);
  const rows = [];
  let [i, j] = [0, 0];
  for (let next = 0; next <= a.length; next++) {
    const nextInB = next < a.length ? partner[next] : b.length;
    while (nextInB >= 0 && (i < next || j < nextInB)) {
      rows.push({ left: i < next ? i++ : null, right: j < nextInB ? j++ : null, isSame: false });
    }
    if (nextInB >= 0 && next < a.length) {
      rows.push({ left: i++, right: j++, isSame: true });
    }
  }
  return rows;
}

/** The [start, end) ranges of the words in which two lines differ, for each of them. */
export function changedWords(left, right) {
  const [a, b] = [left, right].map((line) => Array.from(line.matchAll(/\w+\*?|\S/g)));
  const texts = (matches) => matches.map((match) => match[0]);
  const changed = align(texts(a), texts(b)).filter((row) => !row.isSame);
  const rangesIn = (matches, side) =>
    changed
      .map((row) => matches[row[side]])
      .filter(Boolean)
      .map((match) => [match.index, match.index + match[0].length]);
  return [rangesIn(a, "left"), rangesIn(b, "right")];
}
