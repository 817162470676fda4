def stir(n)
  x = i = 0
  x = (x + (i += 1)) & 0xffff while i < n
  x
end
2000.times { stir(20_000) }
