exports.third = function (x) {
  for (let i = 0; i < 200; i++) x = (((x * 3) & 0xffff) * 5 + i) & 0xfffff;
  return x;
};
