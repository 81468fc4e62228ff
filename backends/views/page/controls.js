// Small parts that several views use.
'use strict';

// Buttons of which one is pressed. `choice` holds its label.
function segmented(name, labels, choice) {
  const buttons = labels.map((label) =>
    html('button', {type: 'button', click: () => choice.set(label)}, label));
  choice.follow((chosen) => {
    buttons.forEach((button, i) => button.setAttribute('aria-pressed', labels[i] === chosen));
  });
  return html('div.segmented', {role: 'group', 'aria-label': name}, buttons);
}

function meter(share, color = 'var(--accent)') {
  return html('span.meter',
    html('span', {style: {width: `${100 * clamp(share, 0, 1)}%`, background: color}}));
}

// Parts are {label, size, color}, and `whole` is the size that fills the bar.
function stackedBar(parts, whole) {
  return html('div.stacked', parts.filter((part) => part.size > 0).map((part) =>
    html('span', {
      title: part.label,
      style: {width: `${100 * ratio(part.size, whole)}%`, background: part.color},
    })));
}

const swatch = (color) => html('span.swatch', {style: {background: color}});

// Entries are {label, color, value}.
function legend(entries) {
  return html('ul.legend', entries.map(({label, color, value}) =>
    html('li', swatch(color), label, value && html('b', value))));
}

// Rows are [name, value]. Those with no value are left out.
function facts(rows) {
  return html('dl.facts', rows.filter(([, value]) => value).map(([name, value]) =>
    [html('dt', name), html('dd', value)]));
}

// Columns are {title, numeric}, and each row has a cell for each.
function plainTable(columns, rows) {
  const cell = (tag, column, content) => html(column.numeric ? `${tag}.number` : tag, content);
  return html('div.scrolls', html('table.plain',
    html('thead', html('tr', columns.map((column) => cell('th', column, column.title)))),
    html('tbody', rows.map((row) =>
      html('tr', row.map((content, i) => cell('td', columns[i], content)))))));
}

const linkButton = (label, click) => html('button.link', {type: 'button', click}, label);

// A pointer that rests on what is drawn anew never leaves it, so a redrawing must call this.
const hideTooltip = () => document.querySelector('.tooltip')?.remove();

// Attributes that show `describe(event)` beside the pointer.
function withTooltip(describe) {
  return {
    pointerleave: hideTooltip,
    pointermove(event) {
      hideTooltip();
      const tip = document.body.appendChild(html('div.tooltip', describe(event)));
      const room = document.documentElement.clientWidth - tip.offsetWidth - 8;
      tip.style.left = `${Math.min(event.clientX + 14, room)}px`;
      tip.style.top = `${event.clientY + 16}px`;
    },
  };
}
