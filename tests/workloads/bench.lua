-- Rounds of calls, allocation, sorting, strings, arithmetic and errors: `lua bench.lua ROUNDS`.
-- Prints a line at the start, and one with a checksum after each round.

local function fibonacci(n)
  if n < 2 then return n end
  return fibonacci(n - 1) + fibonacci(n - 2)
end

local function make_tree(depth)
  if depth == 0 then return {} end
  return {make_tree(depth - 1), make_tree(depth - 1)}
end

local function count_nodes(tree)
  if not tree[1] then return 1 end
  return 1 + count_nodes(tree[1]) + count_nodes(tree[2])
end

local function sort_numbers(count)
  local numbers, random = {}, 1
  for i = 1, count do
    random = (random * 1103515245 + 12345) % 2147483648
    numbers[i] = random
  end
  table.sort(numbers, function(a, b) return a < b end)
  return numbers[count // 2]
end

local function handle_strings(count)
  local words, places, sum = {}, {}, 0
  for i = 1, count do words[i] = string.format("%d:%s", i, ("ab"):rep(i % 5)) end
  for digits, letters in table.concat(words, " "):gmatch("(%d+):(%a*)") do sum = sum + #digits + #letters end
  for i = 1, count do places[words[i]] = i end
  for _, place in pairs(places) do sum = sum + place end
  return sum
end

local function sum_roots(count)
  local sum = 0.0
  for i = 1, count do sum = sum + math.sqrt(i) * 0.5 end
  return math.floor(sum)
end

local function catch_errors(count)
  local caught = 0
  for i = 1, count do
    if not pcall(error, i) then caught = caught + 1 end
  end
  return caught
end

io.stdout:setvbuf("line")
print("start")
for _ = 1, tonumber(arg[1] or 10) do
  print(fibonacci(26) + count_nodes(make_tree(14)) + sort_numbers(20000) + handle_strings(10000) + sum_roots(400000) +
        catch_errors(4000))
end
