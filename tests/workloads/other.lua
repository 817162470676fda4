-- Work that shares no code with bench.lua, to measure a build that was trained on that: `lua other.lua ROUNDS`.
-- Objects with methods, a JSON writer and parser, a heap, coroutines, a sieve and an edit distance.
-- Prints a line at the start, and one with a checksum after each round.

local Account = {}
Account.__index = Account

function Account.new(owner) return setmetatable({owner = owner, balance = 0, history = {}}, Account) end

function Account:deposit(amount)
  self.balance = self.balance + amount
  if amount % 7 == 0 then self.history[#self.history + 1] = amount end
end

local function keep_accounts(count)
  local accounts, sum = {}, 0
  for i = 1, 50 do accounts[i] = Account.new("owner" .. i) end
  for i = 1, count do accounts[i % 50 + 1]:deposit(i % 101) end
  for _, account in ipairs(accounts) do sum = sum + account.balance + #account.history end
  return sum
end

local function encode(value)
  if type(value) == "string" then return '"' .. value .. '"' end
  if type(value) ~= "table" then return tostring(value) end
  local parts = {}
  for i, item in ipairs(value) do parts[i] = encode(item) end
  return "[" .. table.concat(parts, ",") .. "]"
end

local function decode(text, at)
  local first = text:sub(at, at)
  if first == '"' then
    local close = text:find('"', at + 1, true)
    return text:sub(at + 1, close - 1), close + 1
  elseif first ~= "[" then
    local digits = text:match("^%-?%d+", at)
    return tonumber(digits), at + #digits
  end
  local list = {}
  repeat
    list[#list + 1], at = decode(text, at + 1)
  until text:byte(at) == 93
  return list, at + 1
end

local function copy_json(count)
  local rows = {}
  for i = 1, count do rows[i] = {i, "name" .. i % 97, {i * 3, -i, {"x", i % 11}}} end
  local text = encode(rows)
  return #text + #decode(text, 1)
end

local function drain_heap(count)
  local heap, sum = {}, 0
  for i = 1, count do
    local at = #heap + 1
    heap[at] = i * 7919 % 10007
    while at > 1 and heap[at // 2] > heap[at] do
      heap[at], heap[at // 2] = heap[at // 2], heap[at]
      at = at // 2
    end
  end
  while #heap > 1 do
    sum = (sum * 31 + heap[1]) & 0xffffff
    heap[1] = table.remove(heap)
    local at, size = 1, #heap
    while at * 2 <= size do
      local child = at * 2
      if child < size and heap[child + 1] < heap[child] then child = child + 1 end
      if heap[at] <= heap[child] then break end
      heap[at], heap[child] = heap[child], heap[at]
      at = child
    end
  end
  return sum
end

local function sum_primes(limit)
  local primes = coroutine.wrap(function()
    local crossed = {}
    for n = 2, limit do
      if not crossed[n] then
        coroutine.yield(n)
        for multiple = n * n, limit, n do crossed[multiple] = true end
      end
    end
  end)
  local sum = 0
  for prime in primes do sum = sum + prime end
  return sum
end

local function edit_distance(a, b)
  local above = {}
  for j = 0, #b do above[j] = j end
  for i = 1, #a do
    local row = {[0] = i}
    for j = 1, #b do
      row[j] = math.min(above[j] + 1, row[j - 1] + 1, above[j - 1] + (a:byte(i) == b:byte(j) and 0 or 1))
    end
    above = row
  end
  return above[#b]
end

io.stdout:setvbuf("line")
print("start")
for _ = 1, tonumber(arg[1] or 10) do
  print(keep_accounts(100000) + copy_json(3000) + drain_heap(8000) + sum_primes(80000) +
        edit_distance(("kitten on a mat "):rep(14), ("sitting in a hat"):rep(14)))
end
