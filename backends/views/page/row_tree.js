// Grouping a table's items into a tree. A row is {label, items}, with `children` if it is a group.
'use strict';

const leafRow = (item) => ({label: item.name, items: [item]});

// A layer that holds only one other layer shares its row.
function layerRows(items, depth = 0, path = '') {
  const groups = groupBy(items, (item) => (item.layer ? item.layer.split('/')[depth] : undefined));
  return [...groups].flatMap(([name, members]) => {
    if (name === undefined) return members.map(leafRow);
    const key = `${path}/${name}`;
    const children = layerRows(members, depth + 1, key);
    if (children.length > 1) return [{label: name, key, items: members, children}];
    const [only] = children;
    if (only.children) return [{...only, label: `${name}/${only.label}`}];
    return [{...only, scope: [name, ...only.scope ?? []]}];
  });
}

function operationRows(items) {
  return [...groupBy(items, (item) => item.operation)].map(([key, members]) => {
    if (members.length === 1) return leafRow(members[0]);
    const label = members[0].name.replace(/[.@][\d.@]*$/, '');
    return {label, key, items: members, children: members.map(leafRow)};
  });
}

// By name, the ways to group `items`, the most telling first.
function groupingsOf(items) {
  const groupings = new Map();
  if (items.some((item) => item.layer)) groupings.set('Layer', layerRows);
  if (items.some((item) => item.operation)) groupings.set('Operation', operationRows);
  return groupings.set('None', (all) => all.map(leafRow));
}

// How many levels can be open with no more than `most` rows. A lone root always is.
function levelsThatFit(tree, most) {
  let [levels, count, deepest] = [0, tree.length, tree];
  for (;;) {
    deepest = deepest.flatMap((row) => row.children ?? []);
    const isLoneRoot = count === 1;
    count += deepest.length;
    if (deepest.length === 0 || (count > most && !isLoneRoot)) return levels;
    ++levels;
  }
}

// What all of `items` have in common, or nothing.
function common(items, value) {
  const first = value(items[0]);
  return items.every((item) => value(item) === first) ? first : '';
}
