-- Well-known algorithms that share no code with bench.lua or other.lua: `lua classics.lua ROUNDS`.
-- Planets, queens, LZW, counting words, a calculator of closures and a maze.
-- Prints a line at the start, and one with a checksum after each round.

local function move_planets(steps)
  local planets = {}
  for i = 1, 5 do planets[i] = {x = i * 1.5, y = i * i * 0.25, vx = 0.1 / i, vy = -0.05 * i, mass = 6.0 - i} end
  for _ = 1, steps do
    for i, a in ipairs(planets) do
      for j = i + 1, #planets do
        local b = planets[j]
        local dx, dy = a.x - b.x, a.y - b.y
        local distance = math.sqrt(dx * dx + dy * dy + 0.01)
        local pull = 0.01 / (distance * distance * distance)
        a.vx, a.vy = a.vx - dx * b.mass * pull, a.vy - dy * b.mass * pull
        b.vx, b.vy = b.vx + dx * a.mass * pull, b.vy + dy * a.mass * pull
      end
      a.x, a.y = a.x + 0.01 * a.vx, a.y + 0.01 * a.vy
    end
  end
  return math.floor(planets[1].x * 1000)
end

local function place_queens(size, row, columns)
  local function is_safe(column)
    for above = 1, row - 1 do
      if columns[above] == column or math.abs(columns[above] - column) == row - above then return false end
    end
    return true
  end
  if row > size then return 1 end
  local ways = 0
  for column = 1, size do
    if is_safe(column) then
      columns[row] = column
      ways = ways + place_queens(size, row + 1, columns)
    end
  end
  return ways
end

local function make_text(count)
  local syllables, words = {"ka", "lo", "mi", "ne", "su", "tra", "vo"}, {}
  for i = 1, count do words[i] = syllables[i * i % 7 + 1] .. syllables[i // 3 % 7 + 1] .. syllables[i % 5 + 1] end
  return table.concat(words, " ")
end

local function compress(text)
  local codes, size, output, run = {}, 256, {}, ""
  for byte = 0, 255 do codes[string.char(byte)] = byte end
  for i = 1, #text do
    local letter = text:sub(i, i)
    if codes[run .. letter] then
      run = run .. letter
    else
      table.insert(output, codes[run])
      codes[run .. letter], size, run = size, size + 1, letter
    end
  end
  return #output
end

local function count_words(text)
  local counts, ranking = {}, {}
  for word in text:gmatch("%a+") do counts[word:upper()] = (counts[word:upper()] or 0) + 1 end
  for word, count in pairs(counts) do ranking[#ranking + 1] = {word = word, count = count} end
  table.sort(ranking, function(a, b) return a.count > b.count or a.count == b.count and a.word < b.word end)
  return ranking[1].count + #text:gsub("ka", "q")
end

local function compile(tree)
  if type(tree) == "number" then return function() return tree end end
  if type(tree) == "string" then return function(variables) return variables[tree] end end
  local left, right = compile(tree[2]), compile(tree[3])
  if tree[1] == "+" then return function(variables) return left(variables) + right(variables) end end
  return function(variables) return left(variables) * right(variables) % 1009 end
end

local function calculate(count)
  local formula, sum = compile({"+", {"*", "x", {"+", "y", 3}}, {"*", {"+", "x", 7}, {"*", "y", "y"}}}), 0
  for i = 1, count do sum = sum + formula({x = i, y = i % 13}) end
  return sum
end

local function cross_maze(size)
  local steps, queue, head = {[size + 1] = 0}, {size + 1}, 1
  while queue[head] do
    local here = queue[head]
    head = head + 1
    for _, move in ipairs({1, -1, size, -size}) do
      local there = here + move
      if there > 0 and there <= size * size and there * 7 % 11 ~= 0 and not steps[there] then
        steps[there], queue[#queue + 1] = steps[here] + 1, there
      end
    end
  end
  return steps[queue[#queue]]
end

io.stdout:setvbuf("line")
print("start")
for _ = 1, tonumber(arg[1] or 10) do
  print(move_planets(3000) + place_queens(8, 1, {}) + compress(make_text(8000)) + count_words(make_text(20000)) +
        calculate(20000) + cross_maze(130))
end
