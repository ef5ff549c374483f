// Which of SLURM's environment variables reach the commands that a study starts. Each stands for an
// option, so one that a user set for other work would change what the command prints or does here.
#ifndef APP_STUDY_ENVIRONMENT_H
#define APP_STUDY_ENVIRONMENT_H

// Removes from this process's environment what `command` must not see.
void environment_prepare(const char *command);

#endif
