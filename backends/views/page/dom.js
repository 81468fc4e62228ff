// Making elements. Strings only ever become text nodes, so nothing in a module can be markup.
'use strict';

function populate(node, classes, parts) {
  node.classList.add(...classes);
  for (const part of parts.flat(Infinity)) {
    if (part === null || part === undefined || part === false || part === '') continue;
    if (part instanceof Node || typeof part !== 'object') {
      node.append(part);
      continue;
    }
    for (const [name, value] of Object.entries(part)) {
      if (name === 'style') {
        for (const [property, setting] of Object.entries(value)) {
          node.style.setProperty(property, setting);
        }
      } else if (typeof value === 'function') {
        node.addEventListener(name, value);
      } else if (value !== undefined) {
        node.setAttribute(name, value);
      }
    }
  }
  return node;
}

// html('p.note', {id: 'x', click: handler}, 'text', child). Parts that are false or empty are
// left out, and arrays are flattened.
function html(selector, ...parts) {
  const [tag, ...classes] = selector.split('.');
  return populate(document.createElement(tag), classes, parts);
}

function svg(selector, ...parts) {
  const [tag, ...classes] = selector.split('.');
  return populate(document.createElementNS('http://www.w3.org/2000/svg', tag), classes, parts);
}

function refill(node, ...parts) {
  node.replaceChildren();
  return populate(node, [], parts);
}

// A box whose content is drawn for its width, and again whenever that changes.
function responsive(selector, draw) {
  const box = html(selector);
  let width = 0;
  new ResizeObserver(() => {
    if (box.clientWidth === width || box.clientWidth === 0) return;
    width = box.clientWidth;
    requestAnimationFrame(() => refill(box, draw(width)));
  }).observe(box);
  return box;
}

// Makes a change that may alter the height of what lies above `node`, which stays where it is.
function holdStill(node, change) {
  const top = node.getBoundingClientRect().top;
  change();
  scrollBy(0, node.getBoundingClientRect().top - top);
}

// A value that views follow.
class Observable {
  constructor(value) {
    this.value = value;
    this.followers = [];
  }

  set(value) {
    if (value === this.value) return;
    this.value = value;
    for (const follower of this.followers) follower(value);
  }

  followChanges(follower) {
    this.followers.push(follower);
  }

  // Also calls it now.
  follow(follower) {
    this.followChanges(follower);
    follower(this.value);
  }
}
