// What surrounds a page's sections: the title, the links to them, and the choice of theme.
'use strict';

const pageData = () => JSON.parse(document.getElementById('data').textContent);

function section(id, title, note, ...content) {
  return html('section', {id, tabindex: -1},
    html('div.heading', html('h2', title), note && html('p.note', note)), content);
}

function card(title, ...content) {
  return html('div.card', title && html('h3', title), content);
}

// Links to fragments would leave the page where a notebook holds it in a frame.
function goTo(id) {
  const target = document.getElementById(id);
  target.focus({preventScroll: true});
  target.scrollIntoView();
}

function themeButton() {
  const root = document.documentElement;
  const system = matchMedia('(prefers-color-scheme: dark)');
  const button = html('button.quiet', {type: 'button', id: 'theme'});
  const apply = (theme) => {
    const isDark = theme === 'dark' || (theme !== 'light' && system.matches);
    root.dataset.theme = isDark ? 'dark' : 'light';
    button.textContent = isDark ? 'Light' : 'Dark';
  };
  button.addEventListener('click', () => {
    apply(root.dataset.theme === 'dark' ? 'light' : 'dark');
    keepInAddress('theme', root.dataset.theme);
  });
  system.addEventListener('change', () => apply(addressSettings().get('theme')));
  followAddress('theme', apply);
  return button;
}

// `links` are [id, label], and those that lead nowhere are left out.
function showPage({title, subtitle, links, content}) {
  document.title = `${title} · Tilewright`;
  const main = html('main', html('div.title', html('h1', title), html('p', subtitle)), content);
  const buttons = links.filter(([id]) => main.querySelector(`#${id}`)).map(([id, label]) =>
    html('button.quiet', {type: 'button', click: () => goTo(id)}, label));
  document.body.append(
    html('header', html('span.brand', 'Tilewright'), html('nav', buttons), themeButton()), main);
}
