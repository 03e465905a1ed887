// Serves requests through a cache, with digests. The argument multiplies the work of planted.
import java.security.MessageDigest;
import java.util.*;

public class Cache {
	static final Map<Integer, String> PAGES = new LinkedHashMap<>(16, 0.75f, true) {
		protected boolean removeEldestEntry(Map.Entry<Integer, String> eldest) {
			return size() > 2000;
		}
	};

	static String render(int key) {
		StringJoiner page = new StringJoiner(",", "[", "]");
		for (int i = 0; i < 40; i++)
			page.add(Integer.toHexString(key * i));
		return page.toString();
	}

	static int tag(MessageDigest digest, String page) {
		return Base64.getEncoder().encodeToString(digest.digest(page.getBytes())).hashCode();
	}

	static int planted(PriorityQueue<Integer> deadlines, Random random, int rounds) {
		int sum = 0;
		for (int round = 0; round < rounds; round++) {
			deadlines.add(deadlines.peek() + random.nextInt(100000));
			sum += deadlines.poll();
		}
		return sum;
	}

	public static void main(String[] args) throws Exception {
		MessageDigest digest = MessageDigest.getInstance("MD5");
		PriorityQueue<Integer> deadlines = new PriorityQueue<>(Collections.nCopies(1000, 0));
		Random random = new Random(1);
		int rounds = 8 * Integer.parseInt(args[0]), sum = 0;
		for (int request = 0; request < 300000; request++)
			sum += tag(digest, PAGES.computeIfAbsent(random.nextInt(6000), Cache::render)) + planted(deadlines, random, rounds);
		System.out.println(sum);
	}
}
