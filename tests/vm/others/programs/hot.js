function stir(n) {
  let x = 1;
  for (let i = 0; i < n; i++) x = (x * 31 + i) % 1000003;
  return x;
}
let sum = 0;
for (let round = 0; round < 800; round++) sum += stir(100000);
console.log(sum);
