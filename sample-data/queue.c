/* A producer and a worker that spend most of their time waiting. The cookbook profiles it. */
#include <pthread.h>
#include <unistd.h>

#define JOBS 20

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t has_job = PTHREAD_COND_INITIALIZER;
static int queued;

static void take_job(void)
{
	pthread_mutex_lock(&lock);
	while (!queued)
		pthread_cond_wait(&has_job, &lock);
	queued--;
	pthread_mutex_unlock(&lock);
}

static void *work(void *unused)
{
	for (int i = 0; i < JOBS; i++)
		take_job();
	return NULL;
}

static void fetch_job(void)
{
	usleep(20000);
	pthread_mutex_lock(&lock);
	queued++;
	pthread_cond_signal(&has_job);
	pthread_mutex_unlock(&lock);
}

int main(void)
{
	pthread_t worker;

	pthread_create(&worker, NULL, work, NULL);
	for (int i = 0; i < JOBS; i++)
		fetch_job();
	pthread_join(worker, NULL);
	return 0;
}
