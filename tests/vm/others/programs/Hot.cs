// With `wait`, it prints its pid once it is hot, and works until its input ends.
using System;
using System.Runtime.CompilerServices;
using System.Threading;

class Hot {
    [MethodImpl(MethodImplOptions.NoInlining)]
    static long Stir(int n) {
        long x = 1;
        for (int i = 0; i < n; i++)
            x = (x * 31 + i) % 1000003;
        return x;
    }

    static long Work() {
        long sum = 0;
        for (int round = 0; round < 500; round++)
            sum += Stir(200000);
        return sum;
    }

    static void Main(string[] words) {
        long sum = Work();
        if (words.Length == 0) {
            Console.WriteLine(sum);
            return;
        }
        new Thread(() => { while (true) Work(); }) { IsBackground = true }.Start();
        Console.WriteLine(Environment.ProcessId);
        Console.ReadLine();
        Console.WriteLine("done");
    }
}
