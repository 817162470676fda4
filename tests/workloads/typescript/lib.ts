// Types and comments make these lines differ from those of the script. 🙂
export interface Order {
  id: number;
  sku: string;
  quantity: number;
}

export function checksum(n: number): number { // defines checksum
  let h = 1;
  for (let i = 0; i < n; i++) h = (Math.imul(h, 31) + (h >>> 7) + i) | 0; // hot in checksum
  return h;
}

// Small enough to be inlined.
export function mix(h: number): number { // defines mix
  return (h % 1000003) + (h % 7919) + (h % 104729); // hot in mix
}

export class Pricer {
  total(n: number, m: number): number { // defines total
    let s = 1;
    for (let i = 0; i < n; i++) s = (mix(s + m) + i) | 0; // hot in total
    return s;
  }
}

// Its time is in a builtin.
export function encode(orders: Order[]): number { // defines encode
  return JSON.stringify(orders).length; // hot in encode
}
