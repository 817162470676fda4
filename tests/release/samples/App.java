public class App {
    static int stir(int x) {
        for (int i = 0; i < 100000; i++)
            x = x * x + i;
        return x;
    }

    public static void main(String[] arguments) {
        int x = 1;
        for (int round = 0; round < 1500; round++)
            x = stir(x);
        System.out.println(x);
    }
}
