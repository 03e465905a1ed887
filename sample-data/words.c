#include <stdio.h>
#include <string.h>

static char text[400000];

static int split_words(char *s)
{
	int words = 0;

	for (size_t i = 0; i < strlen(s); i++)
		if (s[i] == ' ') {
			s[i] = '\n';
			words++;
		}
	return words;
}

int main(void)
{
	for (size_t i = 0; i < sizeof(text) - 1; i++)
		text[i] = i % 8 ? 'x' : ' ';
	printf("%d words\n", split_words(text));
}
