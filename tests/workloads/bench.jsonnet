// Calls, inheritance, comprehensions, sorting and formatting. Its value is one line: a checksum.
local fibonacci(n) = if n < 2 then n else fibonacci(n - 1) + fibonacci(n - 2);

local Service = {
  name: error 'a service needs a name',
  replicas: 1,
  port: 8000 + std.length(self.name),
  labels: { app: $.name, tier: if $.replicas > 2 then 'front' else 'back' },
  address: '%s.internal:%d' % [self.name, self.port],
};

local services = {
  ['service' + i]: Service { name: 'service' + i, replicas: super.replicas + i % 4, labels+: { shard: i % 7 } }
  for i in std.range(1, 20)
};

local numbers = std.sort([i * 7919 % 1009 for i in std.range(1, 100)]);

std.md5(std.toString([fibonacci(18), services, std.foldl(function(sum, n) (sum * 31 + n) % 65521, numbers, 0)]))
