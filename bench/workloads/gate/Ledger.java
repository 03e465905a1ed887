// A short job, much of which runs while the JVM is still compiling it. The argument multiplies the
// work of planted.
import java.math.BigDecimal;
import java.time.LocalDate;
import java.util.*;
import java.util.regex.*;

public class Ledger {
	static final Pattern ENTRY = Pattern.compile("(\\d{4}-\\d\\d-\\d\\d) (\\w+) (\\d+\\.\\d\\d)");

	static String entry(int i) {
		return String.format("%s account%d %d.%02d", LocalDate.ofEpochDay(19000 + i % 900), i % 97, i % 1009, i % 100);
	}

	static void post(Map<String, BigDecimal> balances, String entry) {
		Matcher match = ENTRY.matcher(entry);
		if (match.matches())
			balances.merge(match.group(2) + LocalDate.parse(match.group(1)).getMonth(), new BigDecimal(match.group(3)), BigDecimal::add);
	}

	static long planted(String entry, int rounds) {
		long sum = 0;
		for (int round = 0; round < rounds; round++)
			for (int i = 0; i < entry.length(); i++)
				sum = (sum * 31 + entry.charAt(i)) % 1000003;
		return sum;
	}

	public static void main(String[] args) {
		Map<String, BigDecimal> balances = new TreeMap<>();
		int rounds = 42 * Integer.parseInt(args[0]);
		long sum = 0;
		for (int i = 0; i < 80000; i++) {
			String entry = entry(i);
			post(balances, entry);
			sum += planted(entry, rounds);
		}
		System.out.println(balances.hashCode() + sum);
	}
}
