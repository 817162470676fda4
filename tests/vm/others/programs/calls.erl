#!/usr/bin/env escript
%% Each function has one caller. With `wait`, it works until its input ends.
-module(calls).
-mode(compile).

main(["wait"]) ->
    spawn(fun Again() -> top(100000, 1), Again() end),
    io:format("~s~n", [os:getpid()]),
    io:get_line(""),
    io:format("done~n");
main(_) -> io:format("~b~n", [top(5000000, 1)]).

top(0, X) -> X;
top(N, X) -> top(N - 1, right(left(X), N) band 16#ffff).

left(X) -> Y = left_leaf(X), Y + left_leaf(Y).
left_leaf(X) -> (X * 31 + 7) band 16#ffffff.

right(X, N) ->
    P = (X * 3) band 16#fff,
    Y = right_leaf((P * P + N) band 16#ffff),
    Y + right_leaf(Y + P) + X.
right_leaf(X) -> (X * 17 + 3) band 16#ffffff.
