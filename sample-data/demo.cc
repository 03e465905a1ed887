// The program that "make demo" profiles: it makes up a web server's log, and reports on it.
#include <algorithm>
#include <cstdio>
#include <random>
#include <regex>
#include <sstream>
#include <string>
#include <unordered_map>
#include <vector>

#define STAGE __attribute__((noinline))

namespace logs
{
struct Request {
	std::string path;
	int status;
	double seconds;
};

STAGE std::FILE *write_log(int count)
{
	static const char *const pages[] = { "cart", "search", "item", "login", "orders" };
	std::FILE *file = std::tmpfile();
	std::minstd_rand random;
	std::lognormal_distribution<double> delay(-3, 1);

	for (int i = 0; file && i < count; i++) {
		std::fprintf(file, "GET /%s/%lu %d %.6f\n", pages[random() % 5], random() % 50000,
			     random() % 20 ? 200 : 500, delay(random));
		if (i % 4 == 0)
			std::fflush(file);
	}
	return file;
}

STAGE std::vector<Request> parse(std::FILE *file)
{
	std::vector<Request> requests;
	char line[128];

	std::rewind(file);
	while (std::fgets(line, sizeof(line), file)) {
		std::istringstream fields(line);
		std::string method;
		Request request;

		fields >> method >> request.path >> request.status >> request.seconds;
		requests.push_back(std::move(request));
	}
	return requests;
}

STAGE size_t count_checkouts(const std::vector<Request> &requests)
{
	const std::regex checkout("/(cart|orders)/[0-9]+");

	return std::count_if(requests.begin(), requests.end(), [&](const Request &request) {
		return std::regex_search(request.path, checkout);
	});
}

STAGE size_t count_pages(const std::vector<Request> &requests)
{
	std::unordered_map<std::string, int> hits;

	for (const Request &request : requests)
		hits[request.path]++;
	return hits.size();
}

STAGE double median_delay(std::vector<Request> &requests)
{
	std::sort(requests.begin(), requests.end(),
		  [](const Request &a, const Request &b) { return a.seconds < b.seconds; });
	return requests[requests.size() / 2].seconds;
}
} // namespace logs

int main()
try {
	std::FILE *file = logs::write_log(600000);

	if (!file) {
		std::perror("demo: cannot make a temporary file");
		return 1;
	}

	std::vector<logs::Request> requests = logs::parse(file);
	std::fclose(file);
	std::printf("%zu requests, %zu checkouts, ", requests.size(),
		    logs::count_checkouts(requests));
	std::printf("%zu pages, ", logs::count_pages(requests));
	std::printf("median %.3f s\n", logs::median_delay(requests));
} catch (const std::exception &error) {
	std::fprintf(stderr, "demo: %s\n", error.what());
	return 1;
}
