{
  global: aoti_numerics_library;
  local: *;
};
