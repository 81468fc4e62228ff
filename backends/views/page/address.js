// What the reader has chosen is kept after the `#` of the page's address, so that it outlasts a
// reload and can be sent to someone.
'use strict';

const addressSettings = () => new URLSearchParams(location.hash.slice(1));

function keepInAddress(key, value) {
  const settings = addressSettings();
  settings.set(key, value);
  try {
    history.replaceState(null, '', `#${settings}`);
  } catch {
    // A page in a notebook's frame has no address of its own.
  }
}

// Calls `apply` with the address's value for `key`, or null, now and whenever the reader edits it.
function followAddress(key, apply) {
  const read = () => apply(addressSettings().get(key));
  addEventListener('hashchange', read);
  read();
}
