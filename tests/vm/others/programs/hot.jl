@inline mix(x, i) = (x * 31 + i) % 1000003

@noinline function stir!(cell, n)
    for i in 1:n
        cell[] = mix(cell[], i)
    end
    cell[]
end

println(stir!(Ref(1), 80_000_000))
