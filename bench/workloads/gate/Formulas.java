// Parses and evaluates formulas. The argument multiplies the work of planted.
import java.util.*;

public class Formulas {
	interface Node {
		double value(Map<String, Double> names);
	}

	static final class Parser {
		final StringTokenizer tokens;

		Parser(String text) {
			tokens = new StringTokenizer(text);
		}

		Node parse() {
			String token = tokens.nextToken();
			if (Character.isDigit(token.charAt(0))) {
				double number = Double.parseDouble(token);
				return names -> number;
			}
			if (Character.isLetter(token.charAt(0)))
				return names -> names.get(token);
			Node left = parse(), right = parse();
			if (token.equals("+"))
				return names -> left.value(names) + right.value(names);
			return names -> left.value(names) * right.value(names);
		}
	}

	static String invent(Random random, int depth) {
		if (depth == 0)
			return random.nextBoolean() ? "x" + random.nextInt(8) : Double.toString(random.nextInt(1000) / 999.0);
		return (random.nextBoolean() ? "+ " : "* ") + invent(random, depth - 1) + " " + invent(random, depth - 1);
	}

	static int planted(String text, int rounds) {
		int middle = 0;
		for (int round = 0; round < rounds; round++) {
			String[] words = text.split(" ");
			Arrays.sort(words);
			middle += words[words.length / 2].length();
		}
		return middle;
	}

	public static void main(String[] args) {
		Random random = new Random(1);
		Map<String, Double> names = new HashMap<>();
		// Most of the time of the first three rounds is warm-up.
		int rounds = 3 + 14 * (Integer.parseInt(args[0]) - 1);
		double sum = 0;
		for (int i = 0; i < 9000; i++) {
			String text = invent(random, 6);
			Node formula = new Parser(text).parse();
			for (int step = 0; step < 16; step++) {
				names.put("x" + step % 8, random.nextDouble());
				if (names.size() == 8)
					sum += formula.value(names);
			}
			sum += planted(text, rounds);
		}
		System.out.println(sum);
	}
}
