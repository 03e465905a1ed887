// Groups and ranks records with streams. The argument multiplies the work of planted.
import java.util.*;
import java.util.stream.*;

public class Sales {
	record Sale(String shop, int item, long cents) {}

	static List<Sale> load(Random random) {
		return IntStream.range(0, 20000)
			.mapToObj(i -> new Sale("shop" + random.nextInt(300), random.nextInt(5000), random.nextInt(100000)))
			.collect(Collectors.toList());
	}

	static int report(List<Sale> sales) {
		return sales.stream()
			.collect(Collectors.groupingBy(Sale::shop, TreeMap::new, Collectors.summingLong(Sale::cents)))
			.toString().length();
	}

	static long rank(List<Sale> sales) {
		return sales.stream().sorted(Comparator.comparingLong(Sale::cents)).limit(100).mapToLong(Sale::item).sum();
	}

	static int planted(List<Sale> sales, int rounds) {
		int count = 0;
		for (int round = 0; round < rounds; round++) {
			Set<String> pairs = new HashSet<>();
			for (Sale sale : sales)
				pairs.add(sale.shop() + '/' + sale.item());
			count += pairs.size();
		}
		return count;
	}

	public static void main(String[] args) {
		Random random = new Random(1);
		long sum = 0;
		for (int day = 0; day < 65; day++) {
			List<Sale> sales = load(random);
			sum += report(sales) + rank(sales) + planted(sales, 2 * Integer.parseInt(args[0]));
		}
		System.out.println(sum);
	}
}
