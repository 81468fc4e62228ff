TILEWRIGHT_0 {
  global: tilewright_*; GetPjrtAp[i];
  local: *;
};
