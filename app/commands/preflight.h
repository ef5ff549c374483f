#ifndef APP_COMMANDS_PREFLIGHT_H
#define APP_COMMANDS_PREFLIGHT_H

// Warns, with the remedy, when the drop-in could take over none of the command's calls.
void preflight_drop_in(char **command);

#endif
