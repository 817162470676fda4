<?php
// With `wait`, it prints its pid and stays until its input ends.
function stir($n) {
    for ($x = 1, $i = 0; $i < $n; $i++)
        $x = ($x * 31 + $i) % 1000003;
    return $x;
}
$result = stir(40000000);
if ($argc > 1) {
    echo getmypid(), "\n";
    fgets(STDIN);
    $result = "done";
}
echo $result, "\n";
