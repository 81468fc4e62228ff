TILEWRIGHT_0 {
  global: tilewright_*;
  local: *;
};
