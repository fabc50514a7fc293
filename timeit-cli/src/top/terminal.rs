//! Draws the screen, reads its keys, and gives the terminal back as it was on every way out.

use std::io;
use std::sync::mpsc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use ratatui::DefaultTerminal;
use ratatui::crossterm::event::{self, Event, KeyCode, KeyEvent, KeyModifiers};
use ratatui::crossterm::{cursor, execute};
use ratatui::style::Style;
use ratatui::text::Line;

use super::feed::{self, Feed};
use super::layout::Role;
use super::screen::{Key, Screen};

/// The longest time for which a new save is not noticed.
const TICK: Duration = Duration::from_millis(100);

pub fn run(screen: Screen, mut feed: Feed) -> Result<()> {
    let (sender, news) = mpsc::sync_channel(1);
    // A large profile takes seconds to read. The keys go on working, and the program keeps most of a processor.
    std::thread::spawn(move || {
        loop {
            let start = Instant::now();
            if feed.next().is_some_and(|news| sender.send(news).is_err()) {
                return;
            }
            std::thread::sleep(feed::PERIOD.max(start.elapsed() * 2));
        }
    });
    let resumed = signals::watch()?;
    // It has a panic give the terminal back too.
    let outcome = ratatui::try_init().and_then(|terminal| interact(terminal, screen, &news, &resumed));
    give_back();
    outcome.context("cannot keep the screen going")
}

fn give_back() {
    let _ = ratatui::try_restore();
    let _ = execute!(io::stdout(), cursor::Show);
}

fn interact(
    mut terminal: DefaultTerminal,
    mut screen: Screen,
    news: &mpsc::Receiver<feed::News>,
    resumed: &mpsc::Receiver<()>,
) -> io::Result<()> {
    let has_colour = std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty());
    loop {
        match news.try_recv() {
            Ok(news) => screen.take(news),
            Err(mpsc::TryRecvError::Empty) => {}
            Err(mpsc::TryRecvError::Disconnected) => return Err(io::Error::other("its reader has failed")),
        }
        let size = terminal.size()?;
        let rows = screen.rows(size.width.into(), size.height.into());
        let turn = signals::turn();
        if resumed.try_recv().is_ok() {
            terminal.resize(size.into())?;
        }
        terminal.draw(|frame| {
            for (row, area) in rows.iter().zip(frame.area().rows()) {
                frame.render_widget(Line::styled(&row.text, style(row.role, has_colour)), area);
            }
        })?;
        drop(turn);
        if !event::poll(TICK)? {
            continue;
        }
        let Event::Key(KeyEvent { code, modifiers, kind, .. }) = event::read()? else { continue };
        match (code, modifiers.contains(KeyModifiers::CONTROL)) {
            _ if kind.is_release() => {}
            (KeyCode::Char('q'), false) | (KeyCode::Char('c' | 'd'), true) => return Ok(()),
            (KeyCode::Char('z'), true) => signals::suspend(),
            (code, false) => key_of(code).into_iter().for_each(|key| screen.press(key)),
            _ => {}
        }
    }
}

fn key_of(code: KeyCode) -> Option<Key> {
    Some(match code {
        KeyCode::Up | KeyCode::Char('k') => Key::Move(-1),
        KeyCode::Down | KeyCode::Char('j') => Key::Move(1),
        KeyCode::PageUp => Key::Page(-1),
        KeyCode::PageDown => Key::Page(1),
        KeyCode::Enter => Key::Open,
        KeyCode::Esc | KeyCode::Backspace => Key::Back,
        KeyCode::Char('s') => Key::Sort,
        KeyCode::Char('+' | '=') => Key::Longer,
        KeyCode::Char('-') => Key::Shorter,
        KeyCode::Char(' ' | 'p') => Key::Pause,
        KeyCode::Char('w') => Key::Save,
        _ => return None,
    })
}

fn style(role: Role, has_colour: bool) -> Style {
    match role {
        Role::Heading => Style::new().bold(),
        Role::Finding if has_colour => Style::new().yellow(),
        Role::Selected => Style::new().reversed(),
        Role::Keys => Style::new().dim(),
        _ => Style::new(),
    }
}

#[cfg(unix)]
mod signals {
    use std::io;
    use std::sync::{Mutex, MutexGuard, PoisonError, mpsc};

    use ratatui::crossterm::execute;
    use ratatui::crossterm::terminal::{EnterAlternateScreen, enable_raw_mode};
    use signal_hook::consts::{SIGALRM, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGTSTP, SIGUSR1, SIGUSR2};
    use signal_hook::iterator::Signals;
    use signal_hook::low_level;

    /// Keeps a signal from giving the terminal back in the middle of drawing, and drawing from following that.
    pub fn turn() -> MutexGuard<'static, ()> {
        static TURN: Mutex<()> = Mutex::new(());
        TURN.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Each signal has its usual effect, once the terminal is given back. The channel tells when it is taken again.
    pub fn watch() -> io::Result<mpsc::Receiver<()>> {
        let mut signals =
            Signals::new([SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGALRM, SIGUSR1, SIGUSR2, SIGTSTP])?;
        let (sender, resumed) = mpsc::channel();
        std::thread::spawn(move || {
            for signal in &mut signals {
                let _turn = turn();
                super::give_back();
                let _ = low_level::emulate_default_handler(signal);
                let _ = enable_raw_mode().and_then(|()| execute!(io::stdout(), EnterAlternateScreen));
                let _ = sender.send(());
            }
        });
        Ok(resumed)
    }

    /// In raw mode the terminal sends no signal for Ctrl-Z.
    pub fn suspend() {
        let _ = low_level::raise(SIGTSTP);
    }
}

#[cfg(not(unix))]
mod signals {
    use std::sync::mpsc;

    pub fn turn() -> impl Sized {}

    pub fn watch() -> std::io::Result<mpsc::Receiver<()>> {
        Ok(mpsc::channel().1)
    }

    pub fn suspend() {}
}
