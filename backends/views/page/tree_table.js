// A table that groups, sorts and searches. Only the rows in view exist as elements.
'use strict';

const ROW_HEIGHT = 28;
const ROWS_IN_VIEW = 13;
const SPARE_ROWS = 8;

// A cell of `column`, which a table that is too narrow for it leaves out.
const cellOf = (tag, {numeric, needs}, ...content) =>
  html([tag, numeric && 'number', needs && `needs-${needs}`].filter(Boolean).join('.'), content);

class TreeTable {
  // Items have a `name`, and may have a `layer` and an `operation`. A column is {title, hint,
  // width, numeric, ascending, needs, value(items), show(value, items, most)}, where `needs` may be
  // a 'medium' or a 'wide' table, and `most` is a scale for bars; the names' column is added.
  // `textOf` gives what is searched. `chosen` holds an item.
  constructor({noun, items, columns, sortBy, textOf, chosen}) {
    Object.assign(this, {noun, items, chosen});
    this.texts = items.map((item) => textOf(item).toLowerCase());
    this.groupings = groupingsOf(items);
    const width = this.groupings.has('Layer') ? 'auto' : 'var(--name-width)';
    this.columns = [{title: capitalized(noun), width}, ...columns];
    this.grouping = new Observable([...this.groupings.keys()][0]);
    this.sort = {column: columns.find((column) => column.title === sortBy), ascending: false};
    this.toggled = new Map();  // By key, whether the reader left a group open.
    this.element = html('div.tree-table', this.makeToolbar(), this.makeScroller());
    this.grouping.follow(() => this.regroup());
    chosen.follow((item) => this.reveal(item));
  }

  makeToolbar() {
    this.search = html('input', {
      type: 'search',
      placeholder: 'Search layers, functions, shapes, lines  ( / )',
      'aria-label': `Search the ${this.noun}s`,
      input: () => this.regroup(),
      keydown: (event) => {
        if (event.key !== 'Enter' && event.key !== 'ArrowDown') return;
        event.preventDefault();
        this.table.focus();
        this.moveTo(this.rows.findIndex((row) => !row.children));
      },
    });
    document.addEventListener('keydown', (event) => {
      if (event.key !== '/' || event.target === this.search) return;
      event.preventDefault();
      this.search.focus();
    });
    this.count = html('span.note', {role: 'status'});
    return html('div.toolbar', this.search, this.count, html('span.note.pushed', 'Group by'),
      segmented('Group by', [...this.groupings.keys()], this.grouping));
  }

  makeScroller() {
    this.headers = this.columns.map((column) =>
      cellOf('th', column, {style: {width: column.width}},
        html('button', {type: 'button', title: column.hint, click: () => this.sortBy(column)},
          column.title)));
    this.body = html('tbody');
    this.table = html('table', {
      role: 'treegrid',
      tabindex: 0,
      'aria-label': `${capitalized(this.noun)}s`,
      keydown: (event) => this.onKey(event),
    }, html('thead', html('tr', this.headers)), this.body);
    this.scroller = html('div.scroller',
      {style: {'max-height': `${(ROWS_IN_VIEW + 1.5) * ROW_HEIGHT}px`}},
      {scroll: () => this.firstToDraw() !== this.firstDrawn && this.draw()}, this.table);
    return this.scroller;
  }

  sortBy(column) {
    const ascending =
      column === this.sort.column ? !this.sort.ascending : column.ascending ?? !column.numeric;
    this.sort = {column, ascending};
    this.resort();
  }

  regroup() {
    const words = this.search.value.toLowerCase().split(/\s+/).filter(Boolean);
    const found = this.items.filter((_, i) => words.every((word) => this.texts[i].includes(word)));
    const all = counted(this.items.length, this.noun);
    this.count.textContent = words.length ? `${formatCount(found.length)} of ${all}` : all;
    this.tree = this.groupings.get(this.grouping.value)(found);
    const tops = (this.tree.length === 1 && this.tree[0].children) || this.tree;
    this.most = new Map(this.columns.filter((column) => column.numeric).map((column) =>
      [column, largest(tops, (row) => column.value(row.items))]));
    this.openLevels = words.length > 0 ? Infinity : levelsThatFit(this.tree, 2 * ROWS_IN_VIEW);
    this.toggled.clear();
    this.resort();
  }

  resort() {
    const {column, ascending} = this.sort;
    const collator = new Intl.Collator('en', {numeric: true});
    const compare = column.numeric ? (a, b) => a - b : collator.compare;
    const sortRows = (rows) => {
      for (const row of rows) {
        row.rank = column.value ? column.value(row.items) : [...row.scope ?? [], row.label].join();
        if (row.children) sortRows(row.children);
      }
      rows.sort((a, b) => compare(a.rank, b.rank) * (ascending ? 1 : -1));
    };
    sortRows(this.tree);
    this.columns.forEach((each, i) => this.headers[i].setAttribute(
      'aria-sort', each !== column ? 'none' : ascending ? 'ascending' : 'descending'));
    this.scroller.scrollTop = 0;
    this.flatten();
  }

  isOpen(row) {
    return this.toggled.get(row.key) ?? row.depth < this.openLevels;
  }

  flatten() {
    this.rows = [];
    const add = (rows, parent) => {
      for (const row of rows) {
        this.rows.push(Object.assign(row, {parent, depth: parent ? parent.depth + 1 : 0}));
        if (row.children && this.isOpen(row)) add(row.children, row);
      }
    };
    add(this.tree, null);
    if (!this.rows.includes(this.cursor)) {
      this.cursor = this.rows.findLast((row) => row.items.includes(this.chosen.value));
    }
    this.table.setAttribute('aria-rowcount', this.rows.length + 1);
    this.draw();
  }

  setOpen(row, isOpen) {
    this.toggled.set(row.key, isOpen);
    this.flatten();
  }

  // Opens the groups around an item that was chosen elsewhere. At first they are left closed, as
  // that gives the better overview.
  reveal(item) {
    if (!this.element.isConnected || (!this.cursor?.children && this.cursor?.items[0] === item)) {
      return;
    }
    const holder = (rows) => rows.find((row) => row.items.includes(item));
    let row = holder(this.tree);
    for (; row?.children; row = holder(row.children)) this.toggled.set(row.key, true);
    this.cursor = row;
    this.flatten();
    if (row) this.moveTo(this.rows.indexOf(row));
  }

  moveTo(position) {
    position = clamp(position, 0, this.rows.length - 1);
    this.cursor = this.rows[position];
    if (!this.cursor) return;
    const top = position * ROW_HEIGHT;
    this.scroller.scrollTop =
      clamp(this.scroller.scrollTop, top - (ROWS_IN_VIEW - 1) * ROW_HEIGHT, top);
    if (!this.cursor.children) this.chosen.set(this.cursor.items[0]);
    this.draw();
  }

  onKey(event) {
    if (event.target !== this.table || event.altKey || event.ctrlKey || event.metaKey) return;
    const row = this.cursor;
    const position = this.rows.indexOf(row);
    const isOpen = Boolean(row?.children) && this.isOpen(row);
    const toggle = () => row?.children && this.setOpen(row, !isOpen);
    const action = {
      'ArrowDown': () => this.moveTo(position + 1),
      'ArrowUp': () => this.moveTo(position - 1),
      'PageDown': () => this.moveTo(position + ROWS_IN_VIEW),
      'PageUp': () => this.moveTo(position - ROWS_IN_VIEW),
      'Home': () => this.moveTo(0),
      'End': () => this.moveTo(Infinity),
      'ArrowRight': () => (isOpen ? this.moveTo(position + 1) : toggle()),
      'ArrowLeft': () => (isOpen ? toggle() : this.moveTo(this.rows.indexOf(row?.parent ?? row))),
      'Enter': toggle,
      ' ': toggle,
    }[event.key];
    if (!action) return;
    event.preventDefault();
    action();
  }

  firstToDraw() {
    return Math.max(Math.floor(this.scroller.scrollTop / ROW_HEIGHT) - SPARE_ROWS, 0);
  }

  draw() {
    const first = this.firstToDraw();
    this.firstDrawn = first;
    const shown = this.rows.slice(first, first + ROWS_IN_VIEW + 2 * SPARE_ROWS);
    const gap = (rows) => rows > 0 &&
      html('tr.gap', {'aria-hidden': true, style: {height: `${rows * ROW_HEIGHT}px`}});
    refill(this.body, gap(first), shown.map((row, i) => this.drawRow(row, first + i)),
      gap(this.rows.length - first - shown.length),
      this.rows.length === 0 && html('tr', html('td.note', 'Nothing matches.')));
    this.table.setAttribute('aria-activedescendant', shown.includes(this.cursor) ? 'cursor' : '');
  }

  drawRow(row, position) {
    const scope = row.scope ? `${row.scope.join('/')}/` : '';
    return html(row.children ? 'tr.group' : 'tr.item', {
      id: row === this.cursor ? 'cursor' : undefined,
      style: {height: `${ROW_HEIGHT}px`},
      'aria-rowindex': position + 2,
      'aria-level': row.depth + 1,
      'aria-expanded': row.children && this.isOpen(row),
      'aria-selected': !row.children && row.items[0] === this.chosen.value,
      click: () => {
        this.moveTo(position);
        if (row.children) this.setOpen(row, !this.isOpen(row));
      },
    },
    html('td.name', {title: scope + row.label, style: {'--depth': row.depth}},
      html('div', scope && html('span.scope', html('bdi', scope)),
        html('span.label', html('bdi', row.label)),
        row.children && html('span.badge', `×${formatCount(row.items.length)}`))),
    this.columns.slice(1).map((column) => {
      const value = column.value(row.items);
      return cellOf('td', column, column.show(value, row.items, this.most.get(column)));
    }));
  }
}

// A column of what a row's items have in common, in which long text is cut.
function textColumn(title, width, textOf, shorten = (text) => text) {
  return {
    title,
    width,
    value: (items) => common(items, textOf),
    show: (text) => html('span.code', {title: text}, shorten(text)),
  };
}
